import { expect, test } from 'vitest';
import { identify, parseDocuments } from '../../src/load/index.js';
import { corpus } from '../support/corpus.js';
import { readPaths } from '../support/read-paths.js';

const object = (type, metadata, rest = '') => {
  const [apiVersion, kind] = type.split(' ');
  return `---\napiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {${metadata}}\n${rest}\n`;
};
const load = (text, isNamespaced = undefined) =>
  identify(parseDocuments(text, 'f').documents, { namespace: 'home', isNamespaced });
const ids = (text, isNamespaced = undefined) => load(text, isNamespaced).resources.map(({ id }) => id);
const crd = (scope, version = '') =>
  object(
    'apiextensions.k8s.io/v1 CustomResourceDefinition',
    'name: kettles.x.io',
    `spec: {group: x.io, names: {kind: Kettle}, scope: ${scope}, versions: [{name: v1, ${version}}]}`,
  );

test('namespaces are set or dropped, and resources sorted', () => {
  const { resources } = load(object('v1 Namespace', 'name: b, namespace: z') + object('v1 ConfigMap', 'name: a'));
  expect(resources.map(({ id, manifest }) => [id, manifest.metadata])).toEqual([
    ['ConfigMap/home/a', { name: 'a', namespace: 'home' }],
    ['Namespace/b', { name: 'b' }],
  ]);
});

test('scope comes from the input, then the cluster, then a guess', () => {
  const kettle = object('x.io/v1 Kettle', 'name: k');
  expect(ids(kettle + crd('Cluster'), ({ kind }) => kind === 'Kettle')).toContain('Kettle.x.io/k');
  expect(ids(kettle, () => false)).toEqual(['Kettle.x.io/k']);
  expect(ids(kettle + object('x.io/v1 ClusterIssuer', 'name: i') + object('x.io/v1 Cluster', 'name: c'))).toEqual([
    'Cluster.x.io/home/c',
    'ClusterIssuer.x.io/i',
    'Kettle.x.io/home/k',
  ]);
});

test('an XRD and a ConstraintTemplate define kinds', () => {
  const text = [
    object(
      'apiextensions.crossplane.io/v1 CompositeResourceDefinition',
      'name: d',
      'spec: {group: x.io, names: {kind: XDb}, claimNames: {kind: Db}}',
    ),
    object('templates.gatekeeper.sh/v1 ConstraintTemplate', 'name: t', 'spec: {crd: {spec: {names: {kind: Rule}}}}'),
    ...['x.io/v1 XDb', 'x.io/v1 Db', 'constraints.gatekeeper.sh/v1 Rule'].map((type) => object(type, 'name: a')),
  ].join('');
  expect(ids(text, () => true)).toEqual(
    expect.arrayContaining(['XDb.x.io/a', 'Db.x.io/home/a', 'Rule.constraints.gatekeeper.sh/a']),
  );
});

test('stringData is folded into data, and keeps its lines', () => {
  const [secret] = load(object('v1 Secret', 'name: s', 'data: {a: YQ==, b: YQ==}\nstringData: {b: é, c: }')).resources;
  expect([secret.manifest.data, secret.manifest.stringData]).toEqual([{ a: 'YQ==', b: 'w6k=', c: '' }, undefined]);
  expect(['a', 'b'].map((key) => secret.locate(['data', key]).line)).toEqual([5, 6]);
});

test('a null in stringData leaves the value in data', () => {
  const [secret] = load(object('v1 Secret', 'name: s', 'data: {a: YQ==}\nstringData: {a: }')).resources;
  expect(secret.manifest.data).toEqual({ a: 'YQ==' });
});

test.each([
  ['stringData: {word: canary, pin: 80417}', 'stringData.pin must be a string'],
  ['data: {word: canary!}', 'data.word is not valid base64'],
  ['stringData: canary', 'stringData must be a mapping'],
  ['stringData: {word:canary}', 'a key in stringData'],
  ['data: {word: "ENC[canary]"}\nsops: {mac: x}', 'SOPS'],
])('a Secret with %j is refused without its values', (body, message) => {
  const { diagnostics } = load(object('v1 Secret', 'name: s', body));
  expect(diagnostics).toMatchObject([{ severity: 'error', message: expect.stringContaining(message) }]);
  expect(JSON.stringify(diagnostics)).not.toMatch(/canary|80417/);
});

test('what the server owns is dropped from an exported object', () => {
  const owned = 'uid: u, resourceVersion: "1", generation: 2, creationTimestamp: null, managedFields: [], selfLink: /x';
  const applied = 'annotations: {kubectl.kubernetes.io/last-applied-configuration: x}';
  expect(load(object('v1 Namespace', `name: a, ${owned}, ${applied}`, 'status: {}')).resources[0].manifest).toEqual({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'a' },
  });
});

test('status stays where the CRD makes it an ordinary field', () => {
  const statusWith = (version) =>
    load(crd('Cluster', version) + object('x.io/v1 Kettle', 'name: k', 'status: hot')).resources[1].manifest.status;
  expect([statusWith(''), statusWith('subresources: {status: {}}')]).toEqual(['hot', undefined]);
});

test('a node shared through an anchor is not changed', () => {
  const text = 'apiVersion: v1\nkind: ConfigMap\nmetadata: &m {name: a, uid: u}\ndata: *m';
  expect(load(text).resources[0].manifest.data).toEqual({ name: 'a', uid: 'u' });
});

test.each([
  ['apiversion: v1\nkind: Pod', 'has no apiVersion'],
  ['a: 1', 'no apiVersion and no kind'],
  [object('a/b/c Pod', 'name: a'), 'apiVersion is malformed'],
  [object('v1 Pod', ''), 'no metadata.name'],
  [object('v1 Pod', 'name: 1'), 'metadata.name must be a string'],
  [object('v1 Pod', 'name: a, namespace: no'), 'metadata.namespace must be a string'],
  [object('v1 Pod', 'name: ..'), 'may not be'],
  [object('v1 Pod', 'name: a/b'), 'may not be'],
  [object('v1 Pod', 'name: a, labels: {v: 1.0}'), 'metadata.labels.v must be a string'],
  [object('v1 Pod', 'name: a, annotations: {kplan.dev/keep: true}'), 'must be a string'],
  [object('v1 Pod', 'name: a, annotations: [a]'), 'must be a mapping'],
  [object('v1 ConfigMap', 'generateName: a-'), 'needs metadata.name'],
  [object('kustomize.config.k8s.io/v1beta1 Kustomization', ''), 'kustomization'],
])('%j is refused: %s', (text, message) => {
  expect(load(text).diagnostics).toMatchObject([{ severity: 'error', message: expect.stringContaining(message) }]);
});

test('a generated name is known by its prefix', () => {
  expect(ids(object('batch/v1 Job', 'generateName: run-'))).toEqual(['Job.batch/home/run-']);
});

test('an object that is not to be applied needs no name', () => {
  const text = object('x.io/v1 Config', 'annotations: {config.kubernetes.io/local-config: "true"}');
  expect(load(text)).toEqual({ resources: [], skipped: [], diagnostics: [] });
});

test('of a skipped object only its identity and its mark are kept', () => {
  const text = `{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {kapp.k14s.io/noop: "", b: c}}, data: {k: dg==}}`;
  expect(load(text).skipped.map(({ manifest }) => manifest)).toEqual([
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'a', namespace: expect.any(String), annotations: { 'kapp.k14s.io/noop': '' } },
    },
  ]);
});

test('identical copies are one object, and different ones an error with both places', () => {
  const first = object('v1 ConfigMap', 'name: a');
  expect(load(first + object('v1 ConfigMap', 'namespace: home, name: a'))).toMatchObject({
    resources: [{}],
    diagnostics: [],
  });
  expect(load(first + object('v1 ConfigMap', 'name: a', 'data: {}')).diagnostics).toMatchObject([
    { code: 'duplicate-object', source: { line: 2 }, details: [{ source: { line: 7 } }] },
  ]);
});

test('one hook written out for two phases runs in both, unless the copies differ otherwise', () => {
  const hook = (phase, rest = '') =>
    object('v1 ServiceAccount', `name: a, annotations: {helm.sh/hook: ${phase}}`, rest);
  const { resources, diagnostics } = load(hook('pre-install') + hook('pre-delete'));
  expect(diagnostics).toEqual([]);
  expect(resources.map(({ directives }) => directives.hook?.triggers.map(({ phase }) => phase))).toEqual([
    ['pre-apply', 'pre-destroy'],
  ]);
  expect(load(hook('pre-install') + hook('pre-delete', 'secrets: []')).diagnostics).toMatchObject([
    { code: 'duplicate-object' },
  ]);
});

test('the same warning on many objects is given once', () => {
  const text = ['a', 'b', 'c'].map((name) => object('v1 Pod', `name: ${name}, annotations: {kplan.dev/kep: x}`));
  expect(load(text.join('')).diagnostics).toMatchObject([{ details: [{ text: 'and on 2 more objects' }] }]);
});

test.for([
  ['kube-prometheus', 131],
  ['argo-cd', 59],
  ['gatekeeper', 33],
] as const)('%s has %i objects', async ([stack, count], context) => {
  const read = await readPaths([stack], { cwd: corpus(context, 'stacks'), env: {} });
  const { resources, diagnostics } = identify(read.documents, { namespace: 'home' });
  expect([resources.length, read.diagnostics, diagnostics]).toEqual([count, [], []]);
});
