import { describe, expect, test } from 'vitest';
import { until } from './support/harness.js';
import {
  configMap,
  dependsOn,
  deployment,
  kettleCrd,
  object,
  secret,
  service,
  statefulSet,
} from './support/objects.js';
import { actions, changes, newStack, refused, succeeded } from './support/stack.js';

const idle = (parts = {}) => deployment('web', { ...parts, spec: { replicas: 0 } });
const podOf = async (s) => (await s.get('deployment', 'web')).spec.template.spec;
const objectWrites = (writes) => writes().filter(({ name }) => name === 'web');

describe.concurrent('an update', () => {
  test('is one write, also where it ends what the server derived from a field that leaves', async () => {
    const s = await newStack('implied');
    const policy = (spec) =>
      object('networking.k8s.io/v1', 'NetworkPolicy', 'out', { spec: { podSelector: {}, ...spec } });
    await s.apply([idle({ pod: { serviceAccountName: 'app' } }), policy({})]);
    const [input, writes] = [[idle({ image: 'kplan.test/idle' }), policy({ egress: [{}] })], s.watchWrites()];
    await s.apply(input);
    expect(objectWrites(writes)).toHaveLength(1);
    const { serviceAccountName, containers } = await podOf(s);
    expect([serviceAccountName, containers[0].imagePullPolicy]).toEqual([undefined, 'Always']);
    expect((await s.get('networkpolicy', 'out')).spec.policyTypes).toEqual(['Ingress', 'Egress']);
  });

  test('that empties a map leaves the map, and rolls once', async () => {
    const s = await newStack('emptied');
    await s.apply(idle({ pod: { dnsConfig: { options: [{ name: 'edns0' }] } } }));
    await s.apply(idle({ pod: { dnsConfig: {} } }));
    const { metadata, spec } = await s.get('deployment', 'web');
    expect([spec.template.spec.dnsConfig, metadata.generation]).toEqual([{}, 2]);
  });

  test('that ends a headless Service is a replacement', async () => {
    const s = await newStack('headless');
    await s.apply(service('web', { clusterIP: 'None' }));
    const plan = await s.plan(service('web'));
    expect(actions(plan)).toEqual({ 'Service/web': 'replace' });
    expect(changes(plan)).toContainEqual(expect.objectContaining({ path: 'spec.clusterIP', forcesReplace: true }));
  });

  test('takes repeated keys in and out again, and still removes what leaves', async () => {
    const s = await newStack('repeats');
    const ports = (...names) => names.map((name) => ({ name, containerPort: 80 }));
    await s.apply(idle({ container: { ports: ports('http', 'metrics') }, env: { A: '1', B: '2' } }));
    await s.apply(idle({ container: { ports: ports('http', 'admin') }, env: { A: '1' } }));
    expect((await podOf(s)).containers).toMatchObject([{ ports: ports('http', 'admin'), env: [{ name: 'A' }] }]);
    await s.apply(idle({ container: { ports: ports('http') } }));
    const [container] = (await podOf(s)).containers;
    expect([container.ports.length, container.env]).toEqual([1, undefined]);
  });

  test('of a custom resource drops forbidden nulls, and follows it to a version with a new default', async () => {
    const s = await newStack('custom');
    const group = `${s.ns}.test`;
    const spec = (more) => ({
      spec: { type: 'object', properties: { tags: { type: 'array', items: { type: 'string' } }, ...more } },
    });
    const crd = kettleCrd(group, { v2: spec({ policy: { type: 'string', default: 'deny' } }), v1: spec({}) });
    await s.apply([crd, object(`${group}/v1`, 'Kettle', 'one', { spec: { tags: null } })]);
    const input = [crd, object(`${group}/v2`, 'Kettle', 'one', { spec: { tags: ['a'] } })];
    await s.apply(input);
    expect((await s.get(`kettles.${group}`, 'one')).spec).toEqual({ tags: ['a'], policy: 'deny' });
    await s.kubectl(['delete', 'crd', `kettles.${group}`, '--wait=false']);
  });

  test('of a Pod is in place although admission added to it', async () => {
    const s = await newStack('admitted');
    const scheduling = { nodeSelector: { added: 'yes' } };
    await s.kubectl(
      ['create', '-f', '-'],
      object('node.k8s.io/v1', 'RuntimeClass', s.ns, { handler: 'runc', scheduling }),
    );
    await until(() => s.stands('serviceaccount', 'default'));
    const spec = { runtimeClassName: s.ns, nodeSelector: { own: 'yes' } };
    const pod = (image) => object('v1', 'Pod', 'web', { spec: { ...spec, containers: [{ name: 'main', image }] } });
    await s.apply(pod('kplan.test/idle:1'), '--no-wait');
    await s.apply(pod('kplan.test/idle:2'), '--no-wait');
    expect((await s.get('pod', 'web')).spec.containers[0].image).toBe('kplan.test/idle:2');
    await s.kubectl(['delete', 'runtimeclass', s.ns]);
  });

  test('with unknown fields is refused, or with --validate=warn leaves them all out', async () => {
    const s = await newStack('unknown');
    const input = [idle({ container: { imag: 'x', 'a.b': 1 } }), { ...configMap('one'), dta: {} }];
    expect(refused(await s.tryApply(input))).toMatch(/unknown field dta[\s\S]*--validate=warn/);
    const { stderr } = await s.apply(input, '--validate=warn');
    expect(stderr.match(/unknown field \S+ is left out/g)).toHaveLength(3);
    expect(await s.stands('deployment', 'web')).toBe(true);
  });
});

test.concurrent('a StatefulSet that is recreated around its pods keeps their number and their restart', async () => {
  const s = await newStack('around');
  await s.apply(statefulSet('db'), '--no-wait');
  await s.kubectl(['scale', 'statefulset/db', '--replicas=2']);
  await s.kubectl(['rollout', 'restart', 'statefulset/db']);
  const { replicas, template } = (await s.get('statefulset', 'db')).spec;
  const parallel = statefulSet('db', { spec: { podManagementPolicy: 'Parallel' } });
  await s.apply(parallel, '--allow-replace', '--no-wait');
  await s.apply({ ...parallel, spec: { ...parallel.spec, minReadySeconds: 1 } }, '--no-wait');
  expect((await s.get('statefulset', 'db')).spec).toMatchObject({
    podManagementPolicy: 'Parallel',
    minReadySeconds: 1,
    replicas,
    template,
  });
});

test.concurrent('adoption removes an account that the manifest lacks, and keeps a repeated variable', async () => {
  const s = await newStack('account');
  const repeating = deployment('twice', {
    spec: { replicas: 0 },
    container: { env: ['1', '2'].map((value) => ({ name: 'A', value })) },
  });
  const aliased = (pod) => deployment('alias', { pod, spec: { replicas: 0 } });
  const former = [idle({ pod: { serviceAccountName: 'old' } }), aliased({ serviceAccount: 'old' })];
  await s.kubectl(['apply', '--server-side', '-f', '-'], former);
  await s.kubectl(['apply', '-f', '-'], repeating);
  const before = (await s.get('deployment', 'twice')).spec;
  await s.apply([idle(), aliased({}), repeating]);
  expect((await podOf(s)).serviceAccountName).toBeUndefined();
  expect((await s.get('deployment', 'alias')).spec.template.spec.serviceAccountName).toBeUndefined();
  expect((await s.get('deployment', 'twice')).spec).toEqual(before);
});

describe.concurrent("a person's edit", () => {
  test('that comes during a run with --revert-edits is not removed', async () => {
    const s = await newStack('late');
    const input = configMap('one', {}, dependsOn('cm/gate'));
    const gate = (annotations) => configMap('gate', { k: 'v' }, { annotations });
    const add = (name, data) => s.kubectl(['patch', 'configmap', name, '-p', JSON.stringify({ data })]);
    await s.apply([input, gate({})]);
    await add('one', { early: 'x' });
    const run = s.start('apply', [input, gate({ 'kplan.dev/ready-when': 'has(data.go)' })], '--revert-edits');
    await until(async () => (await s.get('configmap', 'gate')).metadata.annotations['kplan.dev/ready-when']);
    await add('one', { late: 'x' });
    await add('gate', { go: 'yes' });
    expect((await run.done).code).toBe(1);
    expect((await s.get('configmap', 'one')).data).toEqual({ early: 'x', late: 'x' });
  });

  test('that would merge into an invalid list is undone in place', async () => {
    const s = await newStack('port');
    const input = service('web', { ports: [{ name: 'http', port: 80 }] });
    await s.apply(input);
    await s.kubectl([
      'patch',
      'service',
      'web',
      '--type=json',
      '-p',
      '[{"op":"replace","path":"/spec/ports/0/port","value":81}]',
    ]);
    await s.apply(input);
    expect((await s.get('service', 'web')).spec.ports).toMatchObject([{ port: 80 }]);
  });

  test('in the branch of a one-of that an adoption leaves goes with that branch', async () => {
    const s = await newStack('branch');
    const probed = (readinessProbe) => idle({ container: { readinessProbe } });
    await s.kubectl(['apply', '--server-side', '-f', '-'], probed({ grpc: { port: 80, service: 'a' } }));
    const path = '/spec/template/spec/containers/0/readinessProbe/grpc/port';
    const patch = JSON.stringify([{ op: 'replace', path, value: 81 }]);
    await s.kubectl(['patch', 'deployment', 'web', '--type=json', '-p', patch]);
    await s.apply(probed({ exec: { command: ['ok'] } }));
    const { grpc, exec } = (await podOf(s)).containers[0].readinessProbe;
    expect([grpc, exec]).toEqual([undefined, { command: ['ok'] }]);
  });

  test('that adds a field shows in plan and status, and --revert-edits removes it but no keep mark', async () => {
    const s = await newStack('added');
    await s.apply(idle());
    await s.kubectl(['set', 'env', 'deployment/web', 'SKIP_AUTH=1']);
    await s.kubectl(['annotate', 'deployment/web', 'kplan.dev/keep=true']);
    const { stderr } = succeeded(await s.run('plan', idle(), '--detailed-exitcode'));
    expect(stderr).toMatch(/added by kubectl-set \(last write 20[\s\S]*env\[SKIP_AUTH]/);
    expect((await s.kplan(['status', '--stack', 'test'])).stdout).toMatch(/env\[SKIP_AUTH] \(added by kubectl-set, 20/);
    await s.apply(idle(), '--revert-edits');
    expect((await podOf(s)).containers[0].env).toBeUndefined();
    expect((await s.get('deployment', 'web')).metadata.annotations['kplan.dev/keep']).toBe('true');
  });
});

test.concurrent('adoption keeps an empty value of the manifest, and removes a key that came by stringData', async () => {
  const s = await newStack('keys');
  await s.kubectl(
    ['apply', '--server-side', '-f', '-'],
    [configMap('one', { empty: '', k: 'v' }), secret('login', { a: 'one', b: 'two' })],
  );
  await s.apply([configMap('one', { empty: '', k: 'w' }), secret('login', { a: 'one' })]);
  expect((await s.get('configmap', 'one')).data).toEqual({ empty: '', k: 'w' });
  expect(Object.keys((await s.get('secret', 'login')).data)).toEqual(['a']);
});

test.concurrent("adoption keeps kapp's labels in selectors and templates, for as long as the pods have them", async () => {
  const s = await newStack('kapp');
  const mark = { 'kapp.k14s.io/app': '17' };
  const [workload, labels] = [idle(), { app: 'web', ...mark }];
  const template = { ...workload.spec.template, metadata: { labels } };
  const marked = {
    ...workload,
    metadata: { name: 'web', labels },
    spec: { replicas: 0, selector: { matchLabels: labels }, template },
  };
  const selecting = { ...service('web', { selector: labels }), metadata: { name: 'web', labels } };
  await s.kubectl(['create', '--field-manager=kapp', '-f', '-'], [marked, selecting]);
  const before = (await s.get('deployment', 'web')).spec;
  await s.apply([idle(), service('web')], '--adopt');
  expect((await s.get('deployment', 'web')).spec).toEqual(before);
  await s.apply([idle({ env: { A: '1' } }), service('web')]);
  expect((await s.get('service', 'web')).spec.selector).toEqual(labels);
  await s.kubectl(['delete', 'deployment', 'web']);
  await s.apply([idle(), service('web')]);
  expect((await s.get('service', 'web')).spec.selector).toEqual({ app: 'web' });
});
