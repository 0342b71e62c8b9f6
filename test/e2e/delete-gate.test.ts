import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { tools } from '../support/tools.js';
import { folder, until } from './support/harness.js';
import {
  CLAIM_SPEC,
  claim,
  configMap,
  dependsOn,
  deployment,
  job,
  KEEP,
  kettleCrd,
  mounting,
  namespace,
  object,
  statefulSet,
  yaml,
} from './support/objects.js';
import { mustRun } from './support/run.js';
import { actions, newStack, refused, succeeded } from './support/stack.js';

const anchor = configMap('anchor');
const reads = (name) => ({ envFrom: [{ configMapRef: { name } }] });
const withClaims = (policy, replicas = 1) =>
  statefulSet('db', {
    spec: {
      replicas,
      persistentVolumeClaimRetentionPolicy: policy,
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }],
    },
  });
const recordOf = async (s) =>
  JSON.parse(gunzipSync(Buffer.from((await s.get('secret', 'kplan.test')).data.record, 'base64')).toString());

/** Applies `input`, and holds the run's deletes back until `meanwhile` has ended. Steps that name `gate` wait too. */
async function applyHeld(s, input, meanwhile, ...flags) {
  const gate = configMap('gate', { open: 'no' }, { annotations: { 'kplan.dev/ready-when': 'has(data.go)' } });
  const run = s.start('apply', [input, gate], ...flags);
  await until(() => s.stands('configmap', 'gate'));
  await meanwhile();
  await s.kubectl(['patch', 'configmap', 'gate', '-p', '{"data":{"go":"yes"}}']);
  return run.done;
}

describe.concurrent('the scope of a kind whose CRD comes late', () => {
  const hook = job('migrate', { metadata: { annotations: { 'kplan.dev/hook': 'post-apply' } } });

  async function applyBeforeCrd(kind, scope) {
    const s = await newStack('scope');
    const [group, plural] = [`${s.ns}.test`, `${kind.toLowerCase()}s`];
    const { metadata, spec, ...crd } = kettleCrd(group);
    const input = [anchor, hook, object(`${group}/v1`, kind, 'main', { spec: {} }, dependsOn('ConfigMap/anchor'))];
    const run = s.start('apply', input);
    await until(() => s.stands('configmap', 'anchor'));
    const late = {
      ...crd,
      metadata: { name: `${plural}.${group}` },
      spec: { ...spec, scope, names: { kind, plural } },
    };
    await s.kubectl(['create', '-f', '-'], late);
    succeeded(await run.done);
    return { s, input, group, plural };
  }

  test.for([
    ['Fabric', 'Cluster'],
    ['ClusterFabric', 'Namespaced'],
  ])('is recorded as served for a %s that is %s, and the next plan is empty', async ([kind, scope]) => {
    const { s, input, group, plural } = await applyBeforeCrd(kind, scope);
    const id = `${kind}.${group}/${scope === 'Cluster' ? '' : `${s.ns}/`}main`;
    const uid = await s.uid(`${plural}.${group}`, 'main');
    expect((await recordOf(s)).entries).toContainEqual(expect.objectContaining({ id, uid }));
    await s.settled(input);
    await s.apply(input);
    await s.settled(input);
    expect(await s.uid(`${plural}.${group}`, 'main')).toBe(uid);
    await s.kubectl(['delete', 'crd', `${plural}.${group}`, '--wait=false']);
  });

  test('is read rightly from a record that has the guess', async () => {
    const { s, input, group } = await applyBeforeCrd('Fabric', 'Cluster');
    const record = await recordOf(s);
    const entries = record.entries.map(({ guessedId, ...entry }) => ({ ...entry, id: guessedId ?? entry.id }));
    expect(entries.map(({ id }) => id)).toContain(`Fabric.${group}/${s.ns}/main`);
    const data = { record: gzipSync(JSON.stringify({ ...record, entries })).toString('base64') };
    await s.kubectl(['patch', 'secret', 'kplan.test', '-p', JSON.stringify({ data })]);
    await s.settled(input);
    await s.destroy();
    expect(await s.get(`fabrics.${group}`, 'main')).toBeUndefined();
    await s.kubectl(['delete', 'crd', `fabrics.${group}`, '--wait=false']);
  });
});

test.concurrent('an object that the input now names under another API group is not pruned', async () => {
  const s = await newStack('alias');
  const regarding = { kind: 'ConfigMap', name: 'anchor', namespace: s.ns };
  const common = {
    eventTime: '2020-01-01T00:00:00.000000Z',
    action: 'Note',
    reason: 'Noted',
    type: 'Normal',
    reportingInstance: 'a',
  };
  await s.apply(object('v1', 'Event', 'one', { ...common, involvedObject: regarding, reportingComponent: 'a.test/b' }));
  const uid = await s.uid('event', 'one');
  const input = object('events.k8s.io/v1', 'Event', 'one', { ...common, regarding, reportingController: 'a.test/b' });
  expect((await s.apply(input)).stdout).toContain('the same object as Event.events.k8s.io');
  expect(await s.uid('event', 'one')).toBe(uid);
  await s.settled(input);
});

describe.concurrent('what changes during a run', () => {
  test.for([
    ['foreign', {}],
    ['kept', KEEP],
  ] as const)('stops the delete of a Namespace that gets a %s object, whatever the consent', async ([, metadata]) => {
    const s = await newStack('filled');
    const own = `${s.ns}-own`;
    await s.apply([anchor, namespace(own)]);
    const fill = () => s.kubectl(['create', '-n', own, '-f', '-'], configMap('theirs', {}, metadata));
    const result = await applyHeld(s, anchor, fill, '--allow-data-loss');
    expect([result.code, result.all]).toEqual([
      1,
      expect.stringContaining(`would now take along ConfigMap/${own}/theirs`),
    ]);
    expect(await s.stands('namespace', own)).toBe(true);
    expect((await recordOf(s)).entries.map(({ id }) => id)).toContain(`Namespace/${own}`);
  });

  test('stops the delete of an owner that gets a kept dependent', async () => {
    const s = await newStack('owner');
    await s.apply([anchor, configMap('parent')]);
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'parent', uid: await s.uid('cm', 'parent') }];
    const add = () => s.kubectl(['create', '-f', '-'], configMap('child', {}, { ...KEEP, ownerReferences }));
    expect((await applyHeld(s, anchor, add)).all).toContain('child, which is kept');
    expect(await s.stands('configmap', 'parent')).toBe(true);
  });

  test('leaves a ConfigMap that gets a user, and counts no delete', async () => {
    const s = await newStack('user');
    await s.apply([anchor, configMap('conf')]);
    const add = () =>
      s.kubectl(['create', '-f', '-'], deployment('theirs', { container: reads('conf'), spec: { replicas: 0 } }));
    const result = succeeded(await applyHeld(s, anchor, add, '-o', 'json'));
    expect(result.stdout).toContain('theirs still uses it');
    expect(JSON.parse(result.stdout.trim().split('\n').at(-1)).summary.delete).toBe(0);
    await s.kubectl(['delete', 'deployment', 'theirs']);
    expect(await s.planned(anchor)).toContain('delete ConfigMap/conf');
  });

  test('stops the replacement of an object that is marked to keep', async () => {
    const s = await newStack('replaced');
    const input = (k, metadata = {}) => ({ ...configMap('one', { k }, metadata), immutable: true });
    await s.apply(input('a'));
    const uid = await s.uid('configmap', 'one');
    const mark = () => s.kubectl(['annotate', 'configmap', 'one', 'kplan.dev/keep=true']);
    expect((await applyHeld(s, input('b', dependsOn('cm/gate')), mark, '--allow-replace')).code).toBe(1);
    expect(await s.uid('configmap', 'one')).toBe(uid);
  });

  test('stops a scale-down whose claim is marked to keep, and none goes without consent', async () => {
    const s = await newStack('scale');
    await s.apply(withClaims({ whenScaled: 'Delete' }));
    const down = withClaims({ whenScaled: 'Delete' }, 0);
    expect(refused(await s.tryApply(down))).toMatch(/data-db-0[\s\S]*--allow-data-loss/);
    const mark = (word) => s.kubectl(['annotate', 'pvc', 'data-db-0', word]);
    const held = { ...down, metadata: { name: 'db', ...dependsOn('cm/gate') } };
    expect((await applyHeld(s, held, () => mark('kplan.dev/keep=true'), '--allow-data-loss')).code).toBe(1);
    expect((await s.get('statefulset', 'db')).spec.replicas).toBe(1);
    await mark('kplan.dev/keep-');
    await s.apply(down, '--allow-data-loss');
    await until(async () => !(await s.stands('pvc', 'data-db-0')));
  });
});

test.concurrent('the rollback of a failed scale-up deletes only the claims that it made', async () => {
  const s = await newStack('undo');
  await s.apply(withClaims({ whenScaled: 'Delete' }));
  const failing = job('check', { script: { exit: 1 }, metadata: dependsOn('sts/db') });
  refused(await s.tryApply([withClaims({ whenScaled: 'Delete' }, 2), failing], '--rollback-on-failure'));
  expect((await s.get('statefulset', 'db')).spec.replicas).toBe(1);
  expect(await s.stands('pvc', 'data-db-0')).toBe(true);
});

describe.concurrent('a ConfigMap that has left the input', () => {
  test('stays while a pod below a partition uses it, and goes once that has rolled', async () => {
    const s = await newStack('partition');
    const input = (name, partition) => [
      configMap(name),
      statefulSet('db', { container: reads(name), spec: { updateStrategy: { rollingUpdate: { partition } } } }),
    ];
    await s.apply(input('old', 1));
    expect((await s.apply(input('new', 1))).stdout).toMatch(/not pruned yet: Pod\/.*db-0/);
    await s.settled(input('new', 1));
    expect(await s.stands('configmap', 'old')).toBe(true);
    await s.apply(input('new', 0));
    expect(await s.get('configmap', 'old')).toBeUndefined();
  });

  test('goes in the run that rolls its Deployment, whose ReplicaSet has an old copy of a keep mark', async () => {
    const s = await newStack('rolled');
    await s.apply([configMap('old'), deployment('web', { container: reads('old'), metadata: KEEP })]);
    await s.apply([configMap('new'), deployment('web', { container: reads('new') })]);
    expect(await s.get('configmap', 'old')).toBeUndefined();
    await s.destroy();
    expect(await s.get('deployment', 'web')).toBeUndefined();
  });
});

describe.concurrent('a destroy', () => {
  test('spares the StatefulSet that owns a kept claim', async () => {
    const s = await newStack('owned');
    await s.apply(withClaims({ whenDeleted: 'Delete' }));
    await until(async () => (await s.get('pvc', 'data-db-0')).metadata.ownerReferences);
    await s.kubectl(['annotate', 'pvc', 'data-db-0', 'kplan.dev/keep=true']);
    await s.destroy('--allow-data-loss');
    expect([await s.stands('statefulset', 'db'), await s.stands('pvc', 'data-db-0')]).toEqual([true, true]);
  });

  test('needs consent for a bound claim that was adopted, also by a record that does not say so', async () => {
    const s = await newStack('adopted');
    await s.kubectl(['create', '-f', '-'], claim('data'));
    const made = Date.parse((await s.get('pvc', 'data')).metadata.creationTimestamp);
    await until(() => Date.now() > made + 1000);
    await s.apply([claim('data'), deployment('web', { pod: mounting('data') })]);
    expect(refused(await s.tryDestroy())).toMatch(/the data of .*data[\s\S]*--allow-data-loss/);
    const record = await recordOf(s);
    const entries = record.entries.map(({ origin: _, ...entry }) => entry);
    const data = { record: gzipSync(JSON.stringify({ ...record, entries })).toString('base64') };
    await s.kubectl(['patch', 'secret', 'kplan.test', '-p', JSON.stringify({ data })]);
    expect(refused(await s.tryDestroy())).toContain('--allow-data-loss');
    await s.destroy('--allow-data-loss=pvc/data');
    expect(await s.get('pvc', 'data')).toBeUndefined();
  });

  test('leaves what Helm has taken back, even unchanged', async (context) => {
    tools(context, 'helm');
    const s = await newStack('back');
    const chart = folder({
      'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
      'templates/a.yaml': yaml(anchor),
    });
    const env = { PATH: process.env.PATH, HOME: s.cwd, KUBECONFIG: s.cluster.kubeconfig };
    const install = () => mustRun('helm', ['install', 'web', chart, '-n', s.ns, '--take-ownership'], { env });
    await install();
    await s.apply(anchor, '--adopt');
    expect(Object.keys((await s.get('configmap', 'anchor')).metadata.annotations)).toEqual(['kplan.dev/stack']);
    await s.kubectl(['delete', 'secret', '-l', 'owner=helm']);
    await install();
    expect(refused(await s.tryApply(anchor))).toContain('Helm release web');
    await s.destroy();
    expect(await s.stands('configmap', 'anchor')).toBe(true);
  });
});

describe.concurrent('after a restore from backup', () => {
  async function restored(...flags) {
    const s = await newStack('restored');
    await s.apply([anchor, configMap('two')]);
    const { items } = JSON.parse(await s.kubectl(['get', 'cm,secret', '-o', 'json', ...flags]));
    const backup = items
      .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt')
      .map(({ metadata: { uid, resourceVersion, ...metadata }, ...rest }) => ({ ...rest, metadata }));
    for (const verb of ['delete', 'create']) await s.kubectl([verb, '-f', '-'], backup);
    return s;
  }
  const drifts = async (s) => {
    const { stacks } = JSON.parse(succeeded(await s.kplan(['status', '--stack', 'test', '-o', 'json'])).stdout);
    return stacks[0].objects.map(({ drift }) => drift);
  };

  test('a destroy fails and keeps the record, unless it has --adopt', async () => {
    const s = await restored('--show-managed-fields');
    expect(await drifts(s)).toEqual(['restored', 'restored']);
    const writes = s.watchWrites();
    expect(refused(await s.tryDestroy())).toMatch(/restored from a backup[\s\S]*--adopt/);
    expect(writes()).toEqual([]);
    await s.destroy('--adopt');
    expect(await s.names('cm,secret')).toEqual(['kube-root-ca.crt']);
  });

  test.for([[[]], [['--show-managed-fields']]])(
    'an apply takes back its input, and prunes only with --adopt %j',
    async ([flags]) => {
      const s = await restored(...flags);
      expect((await s.apply(anchor)).stderr).toContain('restored from a backup, and not pruned');
      expect(await drifts(s)).toEqual(['none', 'restored']);
      expect(actions(await s.plan(anchor, '--adopt'))).toEqual({ 'ConfigMap/two': 'delete' });
      await s.apply(anchor, '--adopt');
      expect(await s.get('configmap', 'two')).toBeUndefined();
    },
  );
});

test.concurrent('a CRD that serves no version is guarded only if it may once have served one', async () => {
  const stack = await newStack('unserved');
  const group = `${stack.ns}.kplan.test`;
  const schema = { openAPIV3Schema: { type: 'object' } };
  const definition = (kind, served) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind.toLowerCase()}s.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [{ name: 'v1', served, storage: true, schema }],
    },
  });
  await stack.apply([definition('Never', false), definition('Once', true)]);
  const unserve = '[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]';
  await stack.kubectl(['patch', 'crd', `onces.${group}`, '--type=json', '-p', unserve]);
  expect(refused(await stack.tryDestroy()).match(/any \w+/g)).toEqual(['any Once']);
  await stack.destroy('--allow-data-loss');
});
