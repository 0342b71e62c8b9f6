import { describe, expect, test } from 'vitest';
import { reachable } from '../../graph/reach.js';
import {
  arrows,
  fixture,
  graphOf,
  kettleCrd,
  mounts,
  object,
  order,
  rights,
  server,
  short,
  workload,
} from './support.js';

const outlive = ({ teardown }, id) => [...reachable([id], teardown, 'prerequisites')].map(short);
const wave = (number) => ({ 'argocd.argoproj.io/sync-wave': `${number}` });

describe('operator', () => {
  const KETTLE = 'Kettle.a.test/shop/blue';

  test('the operator, its RBAC and the CRD outlive the resource', () => {
    const graph = fixture('operator-outlives-resource', 'r32');
    expect(outlive(graph, 'Kettle.r32.kplan.test/r32/blue')).toHaveLength(graph.nodes.length);
  });

  test.for([
    ['Deployment', 'update a.test kettles', true],
    ['StatefulSet', 'patch a.test kettles/status', true],
    ['Deployment', '* a.test *', true],
    ['Deployment', 'update a.test kettles red', false],
    ['Deployment', 'get,list,watch,create a.test kettles', false],
    ['Deployment', '* * *', false],
    ['Job', 'update a.test kettles', false],
  ])('a %s that may %s', ([kind, rule, operates]) => {
    const graph = graphOf(object('Kettle/blue'), workload(`${kind}/op`), rights('op', rule));
    expect(arrows(graph.edges, 'operator')).toEqual(operates ? [`Kettle/blue -> ${kind}/op`] : []);
  });

  test('a client only outlives the resource, where another workload reports its status', () => {
    const graph = graphOf(
      object('Kettle/blue'),
      [workload('Deployment/op'), rights('op', 'update a.test kettles,kettles/status')],
      [workload('Deployment/ui'), rights('ui', 'update a.test kettles')],
    );
    expect(arrows(graph.edges, 'operator')).toEqual(['Kettle/blue -> Deployment/op']);
    expect(outlive(graph, KETTLE)).toContain('Deployment/ui');
  });

  test('a resource that configures its operator does not wait for it to be ready', () => {
    const graph = graphOf(
      object('Kettle/blue'),
      workload('Deployment/op', { args: ['--config=blue'] }),
      rights('op', '* a.test *'),
    );
    expect(arrows(graph.edges, 'operator')).toEqual(['Kettle/blue ~> Deployment/op']);
  });

  test('the operator outlives a resource of an earlier wave, and the rest of its wave does not', () => {
    const graph = graphOf(
      object('Kettle/blue', { annotations: wave(-1) }),
      workload('Deployment/op'),
      rights('op', '* a.test *'),
      object('Secret/s'),
    );
    expect(arrows(graph.dropped)).toEqual(['Kettle/blue -> Deployment/op']);
    expect(outlive(graph, KETTLE)).toEqual(['Kettle/blue', 'Deployment/op', 'ClusterRoleBinding/op', 'ClusterRole/op']);
    expect(outlive(graph, 'Secret/shop/s')).toContain('Kettle/blue');
  });
});

describe('provider', () => {
  const claim = (name) => object(`PersistentVolumeClaim/${name}`, { spec: { storageClassName: 'fast' } });
  const storage = [object('StorageClass/fast', { provisioner: 'a.test/local-path' }), claim('data')];

  test.for([
    ['nfs', { env: { PROVISIONER_NAME: 'a.test/local-path' } }, 'get core pods', true],
    ['local-path-provisioner', {}, 'create core persistentvolumes', true],
    ['local-path-dashboard', {}, 'get core persistentvolumes', false],
    ['backup', {}, 'create core persistentvolumes', false],
  ])('%s as the provisioner', ([name, options, rule, provides]) => {
    const graph = graphOf(storage, workload(`Deployment/${name}`, options), rights(name, rule));
    expect(arrows(graph.teardown, 'provider')).toEqual(
      provides ? [`PersistentVolumeClaim/data -> Deployment/${name}`] : [],
    );
  });

  test("a provisioner's own claim does not wait for it", () => {
    const pod = { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] };
    const graph = graphOf(storage, workload('Deployment/nfs', { args: ['-provisioner=a.test/local-path'], pod }));
    expect([arrows(graph.teardown, 'provider'), graph.dropped]).toEqual([[], []]);
  });

  test('the network comes first, then the load balancer', () => {
    const provides = (what) => ({ annotations: { 'kplan.dev/provides': what } });
    const graph = graphOf(
      workload('DaemonSet/cni', provides('network')),
      workload('Deployment/ipam', { pod: { hostNetwork: true } }),
      workload('Deployment/lb', provides('load-balancer')),
      server('web', {}, { type: 'LoadBalancer' }),
    );
    expect(order(graph)).toEqual(['DaemonSet/cni Deployment/ipam', 'Deployment/lb Deployment/web', 'Service/web']);
  });
});

describe('webhook', () => {
  const GATE = 'ValidatingWebhookConfiguration/gate';
  const hook = (name, resources, more = {}, annotations = undefined) =>
    object(`ValidatingWebhookConfiguration/${name}`, {
      annotations,
      webhooks: [
        {
          name,
          clientConfig: { service: { name, namespace: 'shop' } },
          rules: [{ operations: ['CREATE'], apiGroups: ['*'], resources: [resources] }],
          ...more,
        },
      ],
    });
  const injects = (name) => rights(name, 'patch admissionregistration.k8s.io validatingwebhookconfigurations');

  test("a webhook that would block its backend's pods comes after it", () => {
    const graph = fixture('webhook-blocks-own-pods', 'r03');
    expect(arrows(graph.edges)).toEqual([
      'ValidatingWebhookConfiguration/r03-gate -> Deployment/gate',
      'ValidatingWebhookConfiguration/r03-gate ~> Service/gate',
    ]);
    expect([graph.dropped, graph.diagnostics, arrows(graph.teardown)]).toEqual([[], [], arrows(graph.edges)]);
  });

  test('a matched object waits for the configuration and the backend, which do not wait for each other', () => {
    const graph = graphOf(hook('gate', 'kettles'), server('gate'), object('Kettle/a'), object('Stove/a'));
    expect(arrows(graph.edges)).toEqual([
      'Kettle/a -> Deployment/gate',
      'Kettle/a ~> Service/gate',
      `Kettle/a -> ${GATE}`,
    ]);
    expect(arrows(graph.teardown)).toContain(`${GATE} -> Deployment/gate`);
  });

  test.for([
    [{ namespaceSelector: { matchLabels: { inject: 'enabled' } } }, true],
    [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'shop' } } }, false],
    [{ objectSelector: { matchLabels: { app: 'web' } } }, true],
    [{ objectSelector: { matchLabels: { app: 'other' } } }, false],
    [{ rules: [{ operations: ['DELETE'], apiGroups: [''], resources: ['pods'] }] }, false],
    [{ rules: [{ operations: ['*'], apiGroups: [''], resources: ['pods/exec'] }] }, false],
    [{ rules: [{ operations: ['*'], apiGroups: ['apps'], resources: ['*'], scope: 'Cluster' }] }, false],
  ])('pods under %j', ([more, matches]) => {
    const graph = graphOf(
      hook('gate', 'pods', more),
      object('Namespace/apps', { labels: { inject: 'enabled' } }),
      workload('Deployment/apps/web'),
    );
    expect(arrows(graph.edges, 'webhook')).toEqual(matches ? [`Deployment/web -> ${GATE}`] : []);
  });

  test("a backend's own prerequisites get no edge", () => {
    const graph = graphOf(
      hook('gate', '*'),
      server('gate', { env: { DB_HOST: 'db' }, ...mounts('tls') }),
      rights('gate', 'get core configmaps settings', 'watch * kettles'),
      [server('db'), object('Secret/tls'), object('ConfigMap/settings'), object('ConfigMap/other'), kettleCrd()],
    );
    const waiting = graph.edges.filter(({ rule }) => rule === 'webhook').map(({ dependent }) => short(dependent));
    expect([...new Set(waiting)]).toEqual(['ConfigMap/other', GATE]);
    expect(graph.dropped).toEqual([]);
  });

  test('a backend that injects its CA comes after the configuration, and is deleted after it too', () => {
    const graph = graphOf(
      hook('gate', 'secrets'),
      server('gate', mounts('tls')),
      injects('gate'),
      object('Secret/tls'),
    );
    expect(arrows(graph.edges, 'webhook')).toEqual([`Deployment/gate ~> ${GATE}`, `${GATE} ~> Secret/tls`]);
    expect(arrows(graph.teardown)).toContain(`${GATE} -> Deployment/gate`);
  });

  test('a matched object waits for whatever injects the CA, unless that runs later', () => {
    const parts = [hook('gate', 'kettles'), server('gate'), object('Kettle/a'), injects('ca')];
    expect(arrows(graphOf(parts, workload('Deployment/ca')).edges)).toContain('Kettle/a -> Deployment/ca');
    const late = graphOf(
      parts,
      workload('Job/ca', { args: ['gate'], annotations: { 'helm.sh/hook': 'post-install' } }),
    );
    expect(arrows(late.edges)).toContain('Kettle/a -> Deployment/gate');
    expect(late.dropped).toEqual([]);
  });

  test('two webhooks that block every pod never wait for each other', () => {
    const graph = graphOf(hook('a', 'pods'), hook('b', 'pods'), server('a'), server('b'));
    expect(order(graph).slice(1)).toEqual([
      'ValidatingWebhookConfiguration/a',
      'Deployment/b',
      'ValidatingWebhookConfiguration/b',
    ]);
    expect(graph.dropped).toEqual([]);
  });

  test('a configuration of an earlier wave is still deleted before its backend', () => {
    const graph = graphOf(
      hook('gate', 'kettles', {}, wave(-1)),
      server('gate'),
      object('Secret/s', { annotations: wave(-1) }),
    );
    expect(arrows(graph.teardown)).toContain(`${GATE} -> Deployment/gate`);
    expect(outlive(graph, 'Deployment.apps/shop/gate')).toContain('Secret/s');
  });

  test('a custom resource waits for its conversion webhook, and its CRD does not', () => {
    const conversion = { webhook: { clientConfig: { service: { name: 'gate', namespace: 'shop' } } } };
    const graph = graphOf(kettleCrd({ conversion }), server('gate'), object('Kettle/a'));
    expect(arrows(graph.edges, 'webhook')).toEqual(['Kettle/a -> Deployment/gate', 'Kettle/a ~> Service/gate']);
  });

  test.for([
    ['get core pods', 'APIService/api -> Deployment/gate'],
    ['update apiregistration.k8s.io apiservices', 'Deployment/gate ~> APIService/api'],
  ])('an APIService whose backend may %s', ([rule, arrow]) => {
    const api = object('APIService/api', { spec: { service: { name: 'gate', namespace: 'shop' } } });
    const graph = graphOf(api, server('gate'), rights('gate', rule));
    expect(arrows(graph.edges, 'webhook').sort()).toEqual(['APIService/api ~> Service/gate', arrow].sort());
    expect(arrows(graph.teardown)).toContain('APIService/api -> Deployment/gate');
  });
});
