import { describe, expect, test } from 'vitest';
import { tools } from '../support/tools.js';
import { folder, until } from './support/harness.js';
import { configMap, deployment, kettleCrd, object, secret, service, yaml } from './support/objects.js';
import { startProxy } from './support/proxy.js';
import { mustRun } from './support/run.js';
import { actions, changes, newStack, refused } from './support/stack.js';

const env = (...names) => ({ container: { env: names.map((name) => ({ name, value: 'on' })) } });
const containerOf = (live) => live.spec.template.spec.containers[0];

describe.concurrent('adoption', () => {
  test("takes over the fields of kubectl's client-side apply, and only those", async () => {
    const s = await newStack('client');
    await s.kubectl(['apply', '-f', '-'], s.fixture('client-side-applied/a'));
    await s.kubectl(['patch', 'configmap', 'shelf', '--field-manager=other', '-p', '{"data":{"oil":"3"}}']);
    expect((await s.apply(s.fixture('client-side-applied/a'))).stdout).toContain('adopted');
    expect(changes(await s.plan(s.fixture('client-side-applied/b')))).toEqual([{ path: 'data.tea', before: '2' }]);
    await s.apply(s.fixture('client-side-applied/b'));
    expect((await s.get('configmap', 'shelf')).data).toEqual({ jam: '1', oil: '3' });
  });

  test('shows and removes what the manifest dropped before it was adopted', async () => {
    const s = await newStack('dropped');
    await s.kubectl(['apply', '-f', '-'], [deployment('web', env('A', 'B')), secret('keys', { a: 'one', b: 'two' })]);
    const input = [deployment('web', env('A')), secret('keys', { a: 'one' })];
    const shown = changes(await s.plan(input)).map(({ path }) => path);
    await s.apply(input);
    expect(containerOf(await s.get('deployment', 'web')).env).toEqual([{ name: 'A', value: 'on' }]);
    expect(Object.keys((await s.get('secret', 'keys')).data)).toEqual(['a']);
    expect(shown.sort()).toEqual(['data.b', 'spec.template.spec.containers[main].env[B]']);
    await s.settled(input);
  });

  test('from kubectl restarts no pod and keeps the address', async () => {
    const s = await newStack('kubectl');
    const input = [deployment('web', { ...env('A'), spec: { replicas: 2 } }), service('web', { type: 'NodePort' })];
    await s.kubectl(['apply', '-f', '-'], input);
    await s.kubectl(['rollout', 'status', 'deployment/web']);
    const specs = async () => [(await s.get('deployment', 'web')).spec, (await s.get('service', 'web')).spec];
    const before = [await s.podUids(), await specs()];
    expect(changes(await s.plan(input))).toEqual([]);
    await s.apply(input);
    expect([await s.podUids(), await specs()]).toEqual(before);
    await s.settled(input);
  });

  test('from Helm needs --adopt, restarts no pod, and frees the fields', async (context) => {
    tools(context, 'helm');
    const s = await newStack('helm');
    const chart = folder({
      'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
      'templates/web.yaml': yaml(deployment('web', env('A', 'B'))),
      'templates/service.yaml': yaml(service('web')),
    });
    const helm = (command) =>
      mustRun('helm', [command, 'web', chart, '-n', s.ns], {
        env: { PATH: process.env.PATH, HOME: s.cwd, KUBECONFIG: s.cluster.kubeconfig },
      });
    await helm('install');
    await s.kubectl(['rollout', 'status', 'deployment/web']);
    const [pods, rendered] = [await s.podUids(), await helm('template')];
    expect(refused(await s.tryApply(rendered))).toMatch(/Helm release web[\s\S]*--adopt/);
    await s.apply(rendered, '--adopt');
    expect(await s.podUids()).toEqual(pods);
    await s.settled(rendered);
    await s.apply(deployment('web', env('A')));
    expect(containerOf(await s.get('deployment', 'web')).env).toEqual([{ name: 'A', value: 'on' }]);
    expect(await s.get('service', 'web')).toBeUndefined();
  });

  test('from another stack needs --adopt, and that stack then lets go', async () => {
    const s = await newStack('handed');
    await s.apply(configMap('shared'));
    expect(refused(await s.tryApply(configMap('shared'), '--stack', 'next'))).toMatch(/stack test[\s\S]*--adopt/);
    await s.apply(configMap('shared'), '--stack', 'next', '--adopt');
    await s.destroy();
    await s.settled(configMap('shared'), '--stack', 'next');
  });
});

describe.concurrent('drift', () => {
  test("is not what someone writes between the plan's read and its dry run", async () => {
    const s = await newStack('race');
    await s.apply(deployment('web'));
    s.write(deployment('web', env('NEW')));
    const proxy = await startProxy(s.cluster, async ({ method, forward }) => {
      if (method === 'PATCH') await s.kubectl(['scale', 'deployment/web', '--replicas=2']);
      await forward();
    });
    const { stdout } = await s.kplan(['plan', 'in.yaml', '--stack', 'test', '-o', 'json'], { env: proxy.env });
    await proxy.close();
    expect((await s.get('deployment', 'web')).spec.replicas).toBe(2);
    expect(changes(JSON.parse(stdout)).map(({ path }) => path)).toEqual([expect.stringContaining('.env')]);
  });

  test('names who caused it and is taken back, leaving what others added', async () => {
    const s = await newStack('drift');
    const input = [deployment('web', { spec: { replicas: 1 } }), configMap('settings', { a: '1', b: '2' })];
    await s.apply(input);
    await s.kubectl(['set', 'image', 'deployment/web', 'main=kplan.test/idle:9']);
    await s.kubectl(['scale', 'deployment/web', '--replicas=3']);
    await s.kubectl(['patch', 'configmap', 'settings', '-p', '{"data":{"b":null,"c":"3"}}']);
    expect(changes(await s.plan(input))).toEqual([
      { path: 'data.b', after: '2' },
      { path: 'spec.replicas', before: 3, after: 1, changedBy: 'kubectl' },
      expect.objectContaining({ before: 'kplan.test/idle:9', after: 'kplan.test/idle:1', changedBy: 'kubectl-set' }),
    ]);
    await s.apply(input);
    expect(containerOf(await s.get('deployment', 'web')).image).toBe('kplan.test/idle:1');
    expect((await s.get('configmap', 'settings')).data).toEqual({ a: '1', b: '2', c: '3' });
    await s.settled(input);
  });

  test('in a one-of field is taken back in place', async () => {
    const s = await newStack('oneof');
    const probe = { readinessProbe: { httpGet: { port: 80 } } };
    const input = deployment('web', { container: probe, spec: { replicas: 0 } });
    await s.apply(input);
    const edit = [
      { op: 'replace', path: '/spec/template/spec/containers/0/readinessProbe', value: { tcpSocket: { port: 80 } } },
    ];
    await s.kubectl(['patch', 'deployment', 'web', '--type=json', '-p', JSON.stringify(edit)]);
    expect(actions(await s.plan(input))).toEqual({ 'Deployment.apps/web': 'update' });
    await s.apply(input);
    expect(containerOf(await s.get('deployment', 'web')).readinessProbe.tcpSocket).toBeUndefined();
    await s.settled(input);
  });

  test('in ignore-fields is left, through other changes too', async () => {
    const s = await newStack('ignore');
    const metadata = { annotations: { 'kplan.dev/ignore-fields': 'spec.template.spec.containers[main].image' } };
    await s.apply(deployment('web', { metadata }));
    await s.kubectl(['set', 'image', 'deployment/web', 'main=kplan.test/idle:9']);
    await s.settled(deployment('web', { metadata }));
    await s.apply(deployment('web', { metadata, ...env('A') }));
    expect(containerOf(await s.get('deployment', 'web'))).toMatchObject({
      image: 'kplan.test/idle:9',
      env: [{ name: 'A' }],
    });
  });
});

describe.concurrent('fields that a controller drives', () => {
  test.for(['Cg==', '""'])('an injected caBundle outlives the placeholder %s', async (placeholder) => {
    const s = await newStack('inject');
    const input = s.fixture('placeholder-ca-bundle/a').replace('Cg==', placeholder);
    const hook = ['validatingwebhookconfiguration', `${s.ns}-gate`] as const;
    await s.apply(input);
    const patch = [{ op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: 'aW5qZWN0ZWQ=' }];
    await s.kubectl(['patch', ...hook, '--field-manager=injector', '--type=json', '-p', JSON.stringify(patch)]);
    await s.settled(input);
    await s.apply(input.replace('rules: []', 'timeoutSeconds: 3'));
    expect((await s.get(...hook)).webhooks[0]).toMatchObject({
      timeoutSeconds: 3,
      clientConfig: { caBundle: 'aW5qZWN0ZWQ=' },
    });
  });

  test('replicas stay where the autoscaler put them', async () => {
    const s = await newStack('scaled');
    const input = s.fixture('autoscaled/a');
    await s.apply(input);
    await until(async () => (await s.get('deployment', 'shop')).spec.replicas === 4);
    await s.settled(input);
    await s.apply(input.replace('idle:1', 'idle:2'));
    expect((await s.get('deployment', 'shop')).spec.replicas).toBe(4);
  });

  test('dropping replicas shows the fall to one, unless an autoscaler comes with it', async () => {
    const s = await newStack('fall');
    const [shop, autoscaler] = s.fixture('autoscaled/a').split('---\n');
    await s.apply(shop);
    const bare = s.fixture('autoscaled/b');
    expect(changes(await s.plan(bare))).toEqual([{ path: 'spec.replicas', before: 2, after: 1 }]);
    await s.apply([bare.replace('idle:1', 'idle:2'), autoscaler?.replace('minReplicas: 4', 'minReplicas: 1')]);
    expect((await s.get('deployment', 'shop')).spec.replicas).toBe(2);
  });

  test('aggregated rules are no drift', async () => {
    const s = await newStack('rules');
    const role = (name, rest, metadata?) => object('rbac.authorization.k8s.io/v1', 'ClusterRole', name, rest, metadata);
    const labels = { [s.ns]: 'true' };
    const input = [
      role(s.ns, { aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] }, rules: [] }),
      role(`${s.ns}-part`, { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }, { labels }),
    ];
    await s.apply(input);
    await until(async () => (await s.get('clusterrole', s.ns)).rules?.length);
    await s.settled(input);
  });
});

describe.concurrent('the traps of server-side apply', () => {
  test('a key removed from stringData goes', async () => {
    const s = await newStack('keys');
    await s.apply(s.fixture('removed-secret-key/a'));
    const input = s.fixture('removed-secret-key/b');
    expect(changes(await s.plan(input))).toEqual([{ path: 'data.south', before: '(sensitive)', sensitive: true }]);
    await s.apply(input);
    expect(Object.keys((await s.get('secret', 'locker')).data)).toEqual(['north']);
  });

  test('defaults that nobody owns are cleared in place', async () => {
    const s = await newStack('default');
    await s.apply([deployment('web'), service('web', { type: 'LoadBalancer' })]);
    const uids = [await s.uid('deployment', 'web'), await s.uid('service', 'web')];
    const input = [deployment('web', { ...env('A'), spec: { strategy: { type: 'Recreate' } } }), service('web')];
    expect(actions(await s.plan(input))).toEqual({ 'Deployment.apps/web': 'update', 'Service/web': 'update' });
    await s.apply(input);
    expect((await s.get('deployment', 'web')).spec.strategy).toEqual({ type: 'Recreate' });
    expect([await s.uid('deployment', 'web'), await s.uid('service', 'web')]).toEqual(uids);
    await s.settled(input);
  });

  test('list keys, odd names, needless namespaces and 64-bit integers apply and settle', async () => {
    const s = await newStack('odd');
    const group = `${s.ns}.kplan.test`;
    const name = `${s.ns}:a b?c#d&é`;
    const container = {
      env: ['first', 'last'].map((value) => ({ name: 'A', value })),
      ports: [{ containerPort: 53 }, { containerPort: 53, protocol: 'UDP' }, { containerPort: 53 }],
    };
    const input = (big) => [
      deployment('web', { container }),
      service('web', {
        ports: [
          { name: 'tcp', port: 53 },
          { name: 'udp', port: 53, protocol: 'UDP' },
        ],
      }),
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', name, {}, { namespace: 'nowhere' }),
      kettleCrd(group),
      `{apiVersion: ${group}/v1, kind: Kettle, metadata: {name: big}, spec: {drops: ${big}}}`,
    ];
    await s.apply(input('9007199254740993'));
    expect(containerOf(await s.get('deployment', 'web')).env.at(-1).value).toBe('last');
    expect(await s.kubectl(['get', `kettles.${group}`, 'big', '-o', 'json'])).toContain('9007199254740993');
    expect(await s.stands('clusterrole', name)).toBe(true);
    await s.settled(input('9007199254740993'));
    const { stdout } = await s.run('plan', input('9007199254740992'));
    expect(stdout).toContain('spec.drops: 9007199254740993 → 9007199254740992');
    await s.destroy();
    expect(await s.get('clusterrole', name)).toBeUndefined();
  });

  test('a terminating object is not taken for unchanged', async () => {
    const s = await newStack('going');
    await s.apply(configMap('one'));
    await s.kubectl(['patch', 'configmap', 'one', '-p', '{"metadata":{"finalizers":["kplan.test/hold"]}}']);
    await s.kubectl(['delete', 'configmap', 'one', '--wait=false']);
    expect(actions(await s.plan(configMap('one')))).toEqual({ 'ConfigMap/one': 'create' });
    expect(refused(await s.tryApply(configMap('one'), '--timeout', '1s'))).toContain('kplan.test/hold');
  });

  test('an object follows its CRD to a new version, and off the old one', async () => {
    const s = await newStack('version');
    const group = `${s.ns}.kplan.test`;
    const schema = { spec: { type: 'object', properties: { a: { type: 'integer' }, b: { type: 'integer' } } } };
    const kettle = (version, spec) => object(`${group}/${version}`, 'Kettle', 'blue', { spec });
    await s.apply([kettleCrd(group, { v1: schema }), kettle('v1', { a: 1, b: 1 })]);
    const uid = await s.uid(`kettles.${group}`, 'blue');
    const final = [kettleCrd(group, { v2: schema }), kettle('v2', { a: 2 })];
    expect(refused(await s.run('plan', final))).toMatch(/drops version v1[\s\S]*storedVersions/);
    await s.apply([kettleCrd(group, { v2: schema, v1: schema }), kettle('v2', { a: 1, b: 1 })]);
    // As a storage migrator does.
    await s.kubectl(['annotate', `kettles.${group}`, 'blue', 'rewritten=true']);
    const stored = '{"status":{"storedVersions":["v2"]}}';
    await s.kubectl(['patch', 'crd', `kettles.${group}`, '--subresource=status', '--type=merge', '-p', stored]);
    await s.apply([final[0], kettle('v2', { a: 1, b: 1 })]);
    await s.apply(final);
    const live = await s.get(`kettles.v2.${group}`, 'blue');
    expect([live.metadata.uid, live.spec]).toEqual([uid, { a: 2 }]);
    await s.settled(final);
  });

  test('a CRD that drops a field in use is flagged, with its users', async () => {
    const s = await newStack('used');
    const group = `${s.ns}.kplan.test`;
    const crd = (...fields) => {
      const properties = Object.fromEntries(fields.map((field) => [field, { type: 'integer' }]));
      return kettleCrd(group, { v1: { spec: { type: 'object', properties } } });
    };
    await s.apply(crd('kept', 'used', 'idle'));
    await s.kubectl(['create', '-f', '-'], object(`${group}/v1`, 'Kettle', 'theirs', { spec: { used: 1 } }));
    expect((await s.plan(crd('kept'))).warnings).toMatchObject([
      { message: expect.stringContaining('spec.used'), details: [{ text: expect.stringContaining('theirs') }] },
    ]);
  });
});

test.concurrent('the plan lists together all that the user may not do', async () => {
  const s = await newStack('rights');
  await s.kubectl(['create', 'role', 'state', '--verb=*', '--resource=secrets,leases']);
  await s.kubectl(['create', 'role', 'read', '--verb=get,list', '--resource=configmaps,deployments']);
  for (const role of ['state', 'read'])
    await s.kubectl(['create', 'rolebinding', role, `--role=${role}`, `--user=${s.ns}`]);
  await s.apply(configMap('old'));
  const writes = s.watchWrites();
  const text = refused(await s.tryApply([deployment('web'), service('web')], '--as', s.ns));
  expect(text.match(/^error:/gm), text).toHaveLength(1);
  for (const line of [/create deployments\.apps/, /get.* services/, /delete configmaps/]) expect(text).toMatch(line);
  expect(writes()).toEqual([]);
});
