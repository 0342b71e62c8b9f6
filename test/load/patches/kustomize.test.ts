// The same objects and patches go to kplan and to one `kustomize build`.
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { tools } from '../../support/tools.js';
import { readStack } from './support.js';

const POD = `{containers: [{name: a, image: a, args: [x, z], env: [{name: A, value: a}, {name: B, value: b}],
  ports: [{containerPort: 80, name: http}], volumeMounts: [{name: v, mountPath: /v}]}, {name: b, image: b}],
  volumes: [{name: v, emptyDir: {}}], tolerations: [{key: t}], nodeSelector: {a: b, c: d}}`;
const deployment = (pod) => ({ apiVersion: 'apps/v1', kind: 'Deployment', spec: { template: { spec: pod } } });
const inPod = (text) => deployment(parse(text));
const WEB = inPod(POD);
const SERVICE = parse('{apiVersion: v1, kind: Service, spec: {ports: [{port: 80, protocol: TCP, name: a}]}}');
const CUSTOM = { ...WEB, apiVersion: 'example.com/v1', kind: 'Kettle' };
const FIRST = '/spec/template/spec/containers/0';

const ROWS = [
  ...[
    '{containers: [{name: b, image: c}]}',
    '{containers: [{name: c, image: c}, {name: b, image: d}]}',
    '{containers: [{name: a, $patch: delete}]}',
    '{containers: [{name: c, image: c}, {$patch: replace}]}',
    '{containers: [{name: a, args: [w], env: [{name: B, value: null, valueFrom: {fieldRef: {fieldPath: f}}}]}]}',
    '{containers: [{name: a, ports: [{containerPort: 80, name: web}], volumeMounts: [{name: w, mountPath: /v}]}]}',
    '{volumes: [{name: v, emptyDir: null, secret: {secretName: s}}], tolerations: [{key: u}]}',
    '{nodeSelector: {a: null, e: f}, volumes: null}',
    '{nodeSelector: {$patch: replace, e: f}}',
    '{nodeSelector: {$patch: delete}, tolerations: []}',
    '{initContainers: [{name: i, image: i}], volumes: []}',
  ].map((text) => [WEB, inPod(text)]),
  [WEB, { ...deployment(undefined), $patch: 'delete' }],
  [CUSTOM, { ...CUSTOM, spec: inPod('{containers: [{name: b, image: c}], nodeSelector: {a: null}}').spec }],
  [SERVICE, { ...SERVICE, spec: { ports: [{ port: 80, protocol: 'TCP', targetPort: 8080 }] } }],
  [WEB, [{ op: 'add', path: `${FIRST}/args/-`, value: 'w' }]],
  [WEB, [{ op: 'replace', path: '/spec/replicas', value: 2 }]],
  [WEB, [{ op: 'replace', path: `${FIRST}/args/0`, value: 'w' }]],
  [WEB, [{ op: 'add', path: '/spec/template/spec/nodeSelector/a~1b', value: 'c' }]],
  [WEB, [{ op: 'move', from: `${FIRST}/env`, path: '/spec/template/spec/containers/1/env' }]],
  [WEB, [{ op: 'copy', from: `${FIRST}/args`, path: `${FIRST}/command` }]],
  [WEB, parse(`[{op: test, path: ${FIRST}/name, value: a}, {op: remove, path: ${FIRST}}]`)],
];

const name = fc.constantFrom('a', 'b', 'c', 'd');
const named = (item) => fc.uniqueArray(item, { selector: (one: { name: string }) => one.name, minLength: 1 });
const pods = (isPatch: boolean) => {
  const item = (fields) => {
    const stated = fc.record({ name, ...fields }, { requiredKeys: ['name'] });
    return isPatch ? fc.oneof(stated, stated, fc.record({ name, $patch: fc.constant('delete') })) : stated;
  };
  const value = isPatch ? fc.option(name) : name;
  const container = item({ image: value, args: fc.array(name, { maxLength: 2 }), env: named(item({ value })) });
  return fc.record({ containers: named(container), volumes: named(item({ hostPath: fc.record({ path: name }) })) });
};
const RANDOM = fc.sample(fc.tuple(pods(false), pods(true)), { seed: 1, numRuns: 60 });

async function compare(context, objects, patches) {
  const [kustomize] = tools(context, 'kustomize');
  const ours = await readStack(`- ${JSON.stringify({ path: 'all.yaml', patches })}`, {
    'all.yaml': objects.map((object) => JSON.stringify(object)).join('\n---\n'),
    'kustomization.yaml': JSON.stringify({ resources: ['all.yaml'], patches, sortOptions: { order: 'fifo' } }),
  });
  const built = execFileSync(kustomize, ['build', ours.cwd], { encoding: 'utf8' });
  expect(ours.diagnostics).toEqual([]);
  expect(ours.objects).toEqual(parseAllDocuments(built).map((document) => document.toJS()));
}

test.for([
  ['a table', ROWS],
  ['random pairs', RANDOM.map((pair) => pair.map(deployment))],
] as const)('patches give what Kustomize gives: %s', async ([, rows], context) => {
  const metadata = (index) => ({ name: `row-${index}` });
  const objects = rows.map(([object], index) => ({ ...object, metadata: metadata(index) }));
  const patches = rows.map(([, patch], index) =>
    Array.isArray(patch)
      ? { patch: JSON.stringify(patch), target: metadata(index) }
      : { patch: JSON.stringify({ ...patch, metadata: metadata(index) }) },
  );
  await compare(context, objects, patches);
});

test('targets choose what Kustomize chooses', async (context) => {
  const objects = [
    { ...WEB, metadata: { name: 'web', namespace: 'a', labels: { tier: 'front' } } },
    { ...WEB, metadata: { name: 'web-2', namespace: 'b', labels: { tier: 'back', canary: 'x' } } },
    { ...SERVICE, metadata: { name: 'web', namespace: 'a', annotations: { team: 'red' } } },
    { ...CUSTOM, metadata: { name: 'kettle', namespace: 'b' } },
  ];
  const targets = [
    ...[{ name: 'web' }, { name: 'web.*|kettle' }, { kind: 'Deployment', namespace: 'b' }, { group: 'apps' }],
    ...[{ version: 'v1' }, { annotationSelector: 'team=red' }],
    ...['tier', '!canary', 'tier!=back', 'tier in (front, back),canary', 'tier notin (front)'].map((labelSelector) => ({
      labelSelector,
    })),
  ];
  const patches = targets.map((target, index) => ({ target, patch: `{kind: X, metadata: {name: x}, t${index}: hit}` }));
  const rename = { target: { kind: 'Kettle' }, patch: '{kind: X, metadata: {name: pot}}' };
  await compare(context, objects, [...patches, { ...rename, options: { allowNameChange: true } }]);
});
