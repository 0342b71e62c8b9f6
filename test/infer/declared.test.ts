import { describe, expect, test } from 'vitest';
import { inferGraph } from '../../src/infer/index.js';
import { arrows, fixture, graphOf, kettleCrd, load, mounts, object, order, server, workload } from './support.js';

const needs = (target) => ({ annotations: { 'kplan.dev/depends-on': target } });
const wave = (number, more = {}) => ({ annotations: { 'argocd.argoproj.io/sync-wave': `${number}`, ...more } });
const helm = (hook, weight = 0) => ({ annotations: { 'helm.sh/hook': hook, 'helm.sh/hook-weight': `${weight}` } });

describe('namespace and crd', () => {
  test('a custom resource follows its CRD and its Namespace', () => {
    const { edges } = fixture('resource-with-its-crd');
    expect(edges.map(({ rule, strength, gate }) => `${rule} ${strength} ${gate}`)).toEqual([
      'crd required ready',
      'namespace required ready',
    ]);
  });

  test('an APIService stands for the CRD of the version that it serves', () => {
    const graph = graphOf(object('Kettle/a'), object('APIService/v1.a.test'), object('APIService/v2.a.test'));
    expect(arrows(graph.edges)).toEqual(['Kettle/a -> APIService/v1.a.test']);
  });
});

describe('depends-on', () => {
  test.for([
    ['deploy/db', 'Deployment.apps/shop/db', 'resource'],
    ['svc/db', 'Service/shop/db', 'resource'],
    ['kt/blue', 'Kettle.a.test/shop/blue', 'resource'],
    ['Secret/other/far', 'Secret/other/far', 'resource'],
    ['crd/shop/kettles', 'CustomResourceDefinition.apiextensions.k8s.io/kettles', 'resource'],
    ['secret/far', 'Secret/shop/far', 'outside'],
    ['sts/elsewhere', 'StatefulSet.apps/shop/elsewhere', 'outside'],
    ['sc/elsewhere', 'StorageClass.storage.k8s.io/elsewhere', 'outside'],
    ['pot.b.test/elsewhere', 'pot.b.test/shop/elsewhere', 'outside'],
  ])('%s is %s', ([target, id, type]) => {
    const graph = graphOf(
      object('ConfigMap/a', needs(target)),
      server('db'),
      kettleCrd(),
      object('Kettle/blue'),
      object('Secret/other/far'),
    );
    expect(graph.edges.filter(({ rule }) => rule === 'depends-on')).toMatchObject([
      { prerequisite: id, strength: 'required', source: { line: 6 } },
    ]);
    expect(graph.nodes.find((node) => node.id === id).type).toBe(type);
  });

  test.for([
    ['deploy/databse', 'warning', 'outside-dependency', 'Deployment.apps/shop/database'],
    ['secret/far', 'warning', 'outside-dependency', 'Secret/other/far'],
    ['database', 'error', 'ambiguous-dependency', 'full id'],
    ['nothing-like-it', 'error', 'unknown-dependency', 'Kind/name'],
    ['job/bye', 'error', 'unmet-dependency', 'apply phase'],
  ])('reports %s', ([target, severity, code, hint]) => {
    const graph = graphOf(
      object('ConfigMap/a', needs(target)),
      server('database'),
      object('Secret/other/far'),
      workload('Job/bye', helm('pre-delete')),
    );
    expect(graph.diagnostics).toMatchObject([{ severity, code, hint: expect.stringContaining(hint) }]);
  });

  test('never waits for a claim that the dependent mounts to bind', () => {
    const pod = { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'c' } }] };
    const graph = graphOf(
      object('PersistentVolumeClaim/c'),
      workload('Job/a', { pod, ...needs('pvc/c') }),
      workload('Job/b', needs('pvc/c')),
    );
    expect(arrows(graph.edges)).toEqual(['Job/a ~> PersistentVolumeClaim/c', 'Job/b -> PersistentVolumeClaim/c']);
  });

  test('beats an inferred edge', () => {
    const graph = graphOf(server('db', needs('deploy/web')), server('web', { env: { DB_HOST: 'db' } }));
    expect(arrows(graph.dropped)).toEqual(['Deployment/web -> Deployment/db']);
    expect(graph.diagnostics).toEqual([]);
  });

  test('not-depends-on cuts a Service with its workloads, and warns when it cuts nothing', () => {
    const annotations = { 'kplan.dev/not-depends-on': 'svc/db, secret/s, svc/dbb' };
    const graph = graphOf(
      server('db'),
      object('Secret/s'),
      server('web', { env: { DB_HOST: 'db' }, annotations, ...mounts('s') }),
    );
    expect(graph).toMatchObject({
      edges: [],
      teardown: [],
      diagnostics: [{ severity: 'warning', hint: 'did you mean Service/shop/db?' }],
    });
  });
});

describe('cycles', () => {
  const config = (name, target) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n  annotations:\n    kplan.dev/depends-on: cm/${target}\n`;

  test('a cycle of three gives those three hops and nothing downstream', () => {
    const text = [config('a', 'b'), config('b', 'c'), config('c', 'a'), config('d', 'a')].join('---\n');
    const hop = (name, line, target) => ({
      resource: `ConfigMap/shop/${name}`,
      source: { file: 'in.yaml', line },
      text: `depends-on ConfigMap/${target}`,
    });
    expect(inferGraph(load(text)).diagnostics).toEqual([
      {
        severity: 'error',
        code: 'dependency-cycle',
        message: 'dependency cycle',
        details: [hop('a', 6, 'b'), hop('b', 13, 'c'), hop('c', 20, 'a')],
        hint: 'remove one of these annotations',
      },
    ]);
  });

  test('a barrier is folded into one hop', () => {
    const { diagnostics } = graphOf(object('Secret/a', needs('secret/b')), object('Secret/b', wave(1)));
    expect(diagnostics[0].details.map(({ text, source }) => `${source.line} ${text}`)).toEqual([
      '6 depends-on Secret/b',
      '13 in wave 1, after Secret/a in wave 0',
    ]);
  });
});

describe('waves and hooks', () => {
  test('phase orders before wave', () => {
    const hook = (phase, number) => wave(number, { 'argocd.argoproj.io/hook': phase });
    const graph = graphOf(
      object('Secret/post', hook('PostSync', -9)),
      object('Secret/sync', hook('Sync', 0)),
      object('Secret/plain'),
      object('Secret/early', wave(-1)),
      object('Secret/pre', hook('PostSync,PreSync', 9)),
    );
    expect(order(graph)).toEqual(['Secret/pre', 'Secret/early', 'Secret/plain Secret/sync', 'Secret/post']);
  });

  test('edges grow with the objects, not with their pairs', () => {
    const graph = graphOf(Array.from({ length: 100 }, (_, index) => object(`Secret/s${index}`, wave(index % 2))));
    expect(graph.edges).toHaveLength(100);
    expect(graph.nodes.filter(({ type }) => type === 'barrier')).toMatchObject([{ id: 'wave 0', level: 1 }]);
  });

  test('a Namespace and a CRD move up to their earliest user', () => {
    const graph = graphOf(
      object('Namespace/shop', helm('post-install')),
      kettleCrd(),
      object('Kettle/a', helm('pre-install')),
      object('Secret/s'),
    );
    expect(graph.diagnostics).toEqual([]);
    expect(order(graph)).toEqual(['CustomResourceDefinition/kettles Namespace/shop', 'Kettle/a', 'Secret/s']);
  });

  test("Helm's hooks go one at a time, by weight, name and kind", () => {
    const hooks = ['Job/b', 'Job/a', 'ServiceAccount/a', 'Namespace/shop'].map((id) => object(id, helm('pre-install')));
    expect(order(graphOf(hooks, object('Job/z', helm('pre-install', -1))))).toEqual([
      'Namespace/shop',
      'Job/z',
      'ServiceAccount/a',
      'Job/a',
      'Job/b',
    ]);
  });

  test('a later wave does not wait for a claim to bind', () => {
    const graph = graphOf(object('PersistentVolumeClaim/c', wave(-1)), object('Secret/s'));
    expect(arrows(graph.edges)).toContain('wave -1 ~> PersistentVolumeClaim/c');
  });

  test('a guess against the waves is dropped', () => {
    const graph = graphOf(workload('Job/a', { ...helm('pre-upgrade'), ...mounts('s') }), object('Secret/s'));
    expect(order(graph)).toEqual(['Job/a', 'Secret/s']);
    expect(arrows(graph.dropped)).toEqual(['Job/a -> Secret/s']);
  });

  test('only another such hook waits for a destroy hook', () => {
    const graph = graphOf(
      object('Secret/s', helm('pre-delete', -5)),
      workload('Job/bye', { ...helm('pre-delete'), ...mounts('s') }),
      workload('Deployment/web', mounts('s')),
    );
    expect(arrows(graph.edges)).toEqual(['Job/bye -> Secret/s']);
  });
});

describe("kapp's change rules", () => {
  const member = (name) => object(`Secret/${name}`, { annotations: { 'kapp.k14s.io/change-group': 'a.test/db' } });
  const holder = (name, rule) =>
    object(`Job/${name}`, { annotations: { 'kapp.k14s.io/change-rule': `${rule} a.test/db` } });

  test.for([
    ['upsert after upserting', ['Job/a -> Secret/s'], ['Job/a -> Secret/s'], 0],
    ['upsert before upserting', ['Secret/s -> Job/a'], ['Secret/s -> Job/a'], 0],
    ['delete before deleting', [], ['Job/a -> Secret/s'], 0],
    ['delete after deleting', [], ['Secret/s -> Job/a'], 0],
    ['upsert before deleting', [], [], 0],
    ['upsert after deleting', [], [], 1],
  ])('%s', ([rule, edges, teardown, warnings]) => {
    const graph = graphOf(member('s'), holder('a', rule));
    expect([arrows(graph.edges), arrows(graph.teardown), graph.diagnostics.length]).toEqual([
      edges,
      teardown,
      warnings,
    ]);
  });

  test('large groups meet at a barrier', () => {
    const graph = graphOf(
      Array.from({ length: 50 }, (_, index) => [member(`s${index}`), holder(`j${index}`, 'upsert after upserting')]),
    );
    expect(graph.edges).toHaveLength(100);
    expect(order(graph).map((level) => level.slice(0, 4))).toEqual(['Secr', 'Job/']);
  });
});
