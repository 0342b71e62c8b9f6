import { describe, expect, test } from 'vitest';
import { until } from './support/harness.js';
import {
  CLAIM_SPEC,
  claim,
  configMap,
  deployment,
  job,
  KEEP,
  kettleCrd,
  mounting,
  namespace,
  object,
  secret,
  service,
  statefulSet,
} from './support/objects.js';
import { actions, changes, newStack, refused, succeeded } from './support/stack.js';

const anchor = configMap('anchor');
const takenAlong = (plan) => plan.steps.flatMap(({ takesAlong = [] }) => takesAlong).join('\n');

describe.concurrent('replacement', () => {
  test.for(['no pod', 'a pod'])('of a changed Job with %s needs no consent and leaves no old pod', async (pods) => {
    const s = await newStack('job');
    const input = (name) => s.fixture(`changed-job/${name}`).replace(pods === 'a pod' ? '  completions: 0\n' : '', '');
    await s.apply(input('a'));
    const [uid, old] = [await s.uid('job', 'seed'), await s.podUids()];
    const plan = await s.plan(input('b'));
    expect(actions(plan)).toEqual({ 'Job.batch/seed': 'replace' });
    expect(changes(plan)).toMatchObject([{ path: 'spec.template.spec.containers[main].image', forcesReplace: true }]);
    await s.apply(input('b'));
    expect(await s.uid('job', 'seed')).not.toBe(uid);
    expect((await s.podUids()).filter((pod) => pod && old.includes(pod))).toEqual([]);
    await s.settled(input('b'));
  });

  test('never follows from a mistake, even beside an immutable change', async () => {
    const s = await newStack('mistake');
    await s.apply([s.fixture('invalid-not-immutable/a'), job('seed')]);
    const broken = s.fixture('invalid-not-immutable/b');
    const writes = s.watchWrites();
    for (const input of [
      broken,
      broken.replaceAll('app: till', 'app: other'),
      job('seed', { container: { name: 'Not_Valid' } }),
    ]) {
      expect(refused(await s.tryApply(input, '--allow-replace'))).toContain('Not_Valid');
    }
    expect(writes()).toEqual([]);
  });

  test.for([
    ['Service', 'spec.clusterIP', service('one'), service('one', { clusterIP: 'None' })],
    [
      'ConfigMap',
      'data.k',
      { ...configMap('one'), immutable: true },
      { ...configMap('one', { k: 'w' }), immutable: true },
    ],
  ] as const)('of a %s names %s and needs consent', async ([kind, path, before, after]) => {
    const s = await newStack('replace');
    await s.apply(before);
    const uid = await s.uid(kind, 'one');
    expect(refused(await s.tryApply(after))).toMatch(new RegExp(`${path}[\\s\\S]*--allow-replace`));
    expect(await s.uid(kind, 'one')).toBe(uid);
    await s.apply(after, '--allow-replace');
    expect(await s.uid(kind, 'one')).not.toBe(uid);
    await s.settled(after);
  });

  test('of a StatefulSet goes around its pods and its claims', async () => {
    const s = await newStack('around');
    const spec = {
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }],
      persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
    };
    const metadata = { annotations: { 'kplan.dev/replace': 'true' } };
    await s.apply(statefulSet('db', { metadata, spec }));
    const before = [await s.podUids(), await s.uid('pvc', 'data-db-0')];
    const input = statefulSet('db', { metadata, spec: { ...spec, podManagementPolicy: 'Parallel' } });
    expect(changes(await s.plan(input))).toMatchObject([{ path: 'spec.podManagementPolicy', forcesReplace: true }]);
    await s.apply(input);
    expect((await s.get('statefulset', 'db')).spec.podManagementPolicy).toBe('Parallel');
    expect([await s.podUids(), await s.uid('pvc', 'data-db-0')]).toEqual(before);
    expect(await s.stands('pvc', 'data-db-0')).toBe(true);
    await s.settled(input);
  });

  test('of a kept object is refused', async () => {
    const s = await newStack('kept');
    const input = (k) => ({ ...configMap('one', { k }, KEEP), immutable: true });
    await s.apply(input('a'));
    expect(refused(await s.tryApply(input('b'), '--allow-replace', '--allow-data-loss'))).toContain('kplan.dev/keep');
  });

  test('of a claim needs consent to the loss, and is not begun while a pod that stays mounts it', async () => {
    const s = await newStack('shrink');
    const user = (replicas) => deployment('web', { pod: mounting('data'), spec: { replicas } });
    await s.apply([claim('data'), user(1)]);
    const smaller = claim('data', {}, { resources: { requests: { storage: '1Mi' } } });
    refused(await s.tryApply([smaller, user(1)], '--allow-replace', '--allow-data-loss', '--timeout', '2s'));
    expect(await s.stands('pvc', 'data')).toBe(true);
    await s.apply([claim('data'), user(0)]);
    await until(async () => (await s.podUids()).join() === '');
    expect(refused(await s.tryApply([smaller, user(0)]))).toContain('hint: a claim cannot shrink');
    expect(refused(await s.tryApply([smaller, user(0)], '--allow-replace'))).toContain('--allow-data-loss');
    await s.apply([smaller, user(0)], '--allow-replace', '--allow-data-loss');
    expect((await s.get('pvc', 'data')).spec.resources.requests.storage).toBe('1Mi');
  });
});

describe.concurrent('a Namespace', () => {
  test.for(['elsewhere', 'in it'])('that alone leaves the input stays, with the record %s', async (where) => {
    const s = await newStack('yard');
    const flags = where === 'in it' ? ['--state-namespace', `${s.ns}-yard`] : [];
    await s.apply(s.fixture('dropped-namespace/a'), ...flags);
    const { stdout } = await s.apply(s.fixture('dropped-namespace/b'), ...flags, '--allow-data-loss');
    expect(stdout).toMatch(/not deleted: .*keeper/);
    expect(await s.stands('namespace', `${s.ns}-yard`)).toBe(true);
    await s.settled(s.fixture('dropped-namespace/b'), ...flags);
  });

  /** A stack with a Namespace of its own, in which a workload reads the Secret `login`. */
  async function tenant(word) {
    const s = await newStack(word);
    const inside = { namespace: `${s.ns}-own` };
    const container = { envFrom: [{ secretRef: { name: 'login' } }] };
    await s.apply([
      namespace(inside.namespace),
      deployment('web', { metadata: inside, container }),
      { ...service('web'), metadata: { name: 'web', ...inside } },
    ]);
    const create = (manifest, ...flags) => s.kubectl(['create', '-n', inside.namespace, '-f', '-', ...flags], manifest);
    return { s, inside, create };
  }

  test('goes without consent when it holds only what was made for the stack', async () => {
    const { s, create } = await tenant('plain');
    await create(secret('login', { k: 'made' }), '--field-manager=a-controller');
    const plan = await s.plan(anchor);
    expect([plan.summary.delete, plan.warnings]).toEqual([3, []]);
  });

  test("that holds someone else's object needs consent, for it and not for another", async () => {
    const { s, inside, create } = await tenant('foreign');
    await create(configMap('theirs'));
    const writes = s.watchWrites();
    expect(refused(await s.tryApply(anchor))).toMatch(/theirs[\s\S]*--allow-data-loss/);
    for (const flags of [
      [],
      ['--allow-data-loss', 'Namespace/other'],
      ['--allow-data-loss='],
      ['--allow-data-loss', ''],
      ['--allow-data-loss', 'other'],
    ]) {
      refused(await s.tryDestroy(...flags));
    }
    expect(writes()).toEqual([]);
    await s.destroy('--allow-data-loss', `ns/${inside.namespace}`);
    expect(await s.get('namespace', inside.namespace)).toBeUndefined();
  });

  test.for(['another stack', 'a person'])('is shown to take along a Secret of %s that its pods read', async (owner) => {
    const { s, inside, create } = await tenant('login');
    const login = secret('login', { k: 'typed' }, inside);
    await (owner === 'a person' ? create(login) : s.apply(login, '--stack', 'other'));
    const plan = await s.plan(anchor, '--destroy');
    expect(takenAlong(plan)).toContain('login');
    expect(plan.warnings.map(({ code }) => code)).toEqual(owner === 'a person' ? [] : ['still-needed', 'data-loss']);
  });

  test('needs consent for an object whose owner is outside it', async () => {
    const { s, create } = await tenant('child');
    const owner = { apiVersion: 'v1', kind: 'Namespace', name: s.ns, uid: await s.uid('namespace', s.ns) };
    await create(configMap('child', {}, { ownerReferences: [owner] }));
    expect(takenAlong(await s.plan(anchor, '--destroy'))).toContain('child');
  });

  test('needs consent to be pruned with the claims that a StatefulSet made in it', async () => {
    const s = await newStack('claims');
    const spec = { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }] };
    await s.apply([namespace(`${s.ns}-own`), statefulSet('db', { metadata: { namespace: `${s.ns}-own` }, spec })]);
    expect(refused(await s.tryApply(anchor))).toMatch(/data-db-0[\s\S]*--allow-data-loss/);
  });
});

describe.concurrent('a prune needs consent', () => {
  test("for a CRD with someone else's objects", async () => {
    const s = await newStack('kettles');
    await s.apply(s.fixture('dropped-crd/a'));
    await s.kubectl(['create', '-f', '-'], s.fixture('dropped-crd/setup'));
    const [input, crd] = [s.fixture('dropped-crd/b'), `kettles.${s.ns}.kplan.test`];
    expect(takenAlong(await s.plan(input))).toContain('someone-elses');
    expect(refused(await s.tryApply(input))).toContain('--allow-data-loss');
    expect(await s.stands(crd, 'someone-elses')).toBe(true);
    succeeded(await s.kplan(['apply', '--allow-data-loss', `crd/${crd}`, 'in.yaml', '--stack', 'test', '-y']));
    expect(await s.get('crd', crd)).toBeUndefined();
  });

  test('for each bound claim, directly or through its owner, and not for an unbound one', async () => {
    const s = await newStack('bound');
    const spec = {
      volumeClaimTemplates: [{ metadata: { name: 'made' }, spec: CLAIM_SPEC }],
      persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
    };
    await s.apply([claim('bound'), claim('idle'), statefulSet('db', { spec, pod: mounting('bound') })]);
    await until(async () => (await s.get('pvc', 'made-db-0')).metadata.ownerReferences);
    const needing = async (...flags) =>
      (await s.plan(anchor, ...flags)).warnings.map(({ resource }) => resource.split('/')[2]).sort();
    expect(await needing()).toEqual(['bound', 'db']);
    expect(await needing('--allow-data-loss=pvc/bound')).toEqual(['db']);
    expect(await needing('--allow-data-loss', 'pvc/bound,sts/db')).toEqual([]);
    expect(takenAlong(await s.plan(anchor, '--destroy'))).toMatch(/made-db-0/);
    await s.destroy();
  });

  test('for a finalizer that cascades', async () => {
    const s = await newStack('cascade');
    await s.apply(configMap('app', {}, { finalizers: ['resources-finalizer.argocd.argoproj.io/background'] }));
    expect(refused(await s.tryApply(anchor))).toMatch(/Argo CD[\s\S]*--allow-data-loss/);
    expect(await s.stands('configmap', 'app')).toBe(true);
  });
});

describe.concurrent('keep', () => {
  test('holds from the record or from the live object, and lets the object go free', async () => {
    const s = await newStack('keep');
    await s.apply([configMap('recorded', {}, KEEP), configMap('live'), configMap('plain')]);
    await s.kubectl(['annotate', 'configmap', 'recorded', 'kplan.dev/keep-']);
    await s.kubectl(['annotate', 'configmap', 'live', 'helm.sh/resource-policy=keep']);
    await s.apply(anchor, '--allow-data-loss');
    const members = await s.kubectl(['get', 'configmaps', '-l', 'applyset.kubernetes.io/part-of', '-o', 'name']);
    expect(members.trim()).toBe('configmap/anchor');
    await s.destroy();
    const standing = await Promise.all(['recorded', 'live', 'plain'].map((name) => s.stands('configmap', name)));
    expect(standing).toEqual([true, true, false]);
  });

  test('shelters the Namespace and the CRD of what is kept, whatever the consent', async () => {
    const s = await newStack('shelter');
    const [group, home] = [`${s.ns}.kplan.test`, `${s.ns}-own`];
    const kettle = object(`${group}/v1`, 'Kettle', 'blue', {}, { ...KEEP, namespace: home });
    await s.apply([namespace(home), kettleCrd(group), kettle], '--state-namespace', home);
    await s.destroy('--allow-data-loss', '--state-namespace', home);
    expect(await s.stands(`kettles.${group}`, 'blue', home)).toBe(true);
    expect([await s.stands('namespace', home), await s.stands('crd', `kettles.${group}`)]).toEqual([true, true]);
    expect(await s.get('secret', 'kplan.test', home)).toBeUndefined();
  });

  test('on a Namespace does not save what is in it, and on an owned object saves it from its owner', async () => {
    const s = await newStack('owned');
    await s.apply([
      namespace(`${s.ns}-own`, KEEP),
      configMap('in', {}, { namespace: `${s.ns}-own` }),
      configMap('owner'),
      configMap('child', {}, KEEP),
    ]);
    const ownerReferences = [
      { apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: await s.uid('configmap', 'owner') },
    ];
    await s.kubectl(['patch', 'configmap', 'child', '-p', JSON.stringify({ metadata: { ownerReferences } })]);
    expect(actions(await s.plan(anchor, '--destroy'))).toEqual({
      [`Namespace/${s.ns}-own`]: 'forget',
      'ConfigMap/in': 'delete',
      'ConfigMap/child': 'forget',
      'ConfigMap/owner': 'forget',
    });
  });

  test('on an owned object saves the CRD of its owner too', async () => {
    const s = await newStack('owner-crd');
    const group = `${s.ns}.kplan.test`;
    await s.apply([kettleCrd(group), object(`${group}/v1`, 'Kettle', 'owner'), configMap('child', {}, KEEP)]);
    const uid = await s.uid(`kettles.${group}`, 'owner');
    const ownerReferences = [{ apiVersion: `${group}/v1`, kind: 'Kettle', name: 'owner', uid }];
    await s.kubectl(['patch', 'configmap', 'child', '-p', JSON.stringify({ metadata: { ownerReferences } })]);
    expect(Object.values(actions(await s.plan(anchor, '--destroy')))).toEqual(['forget', 'forget', 'forget']);
  });
});
