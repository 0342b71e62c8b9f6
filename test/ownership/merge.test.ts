import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../src/base/json.js';
import { locateCause } from '../../src/kube/field-path.js';
import { withImplied } from '../../src/ownership/implied.js';
import { mergeLocally } from '../../src/ownership/merge.js';
import { jsonObject } from '../support/any-json.js';

const held = (spec, managers) => ({
  metadata: {
    managedFields: Object.entries(managers).map(([manager, set]) => ({ manager, fieldsV1: { 'f:spec': set } })),
  },
  spec,
});
const merged = (live, spec, rewrite = {}) => mergeLocally(live, { spec }, { drops: [], ...rewrite }).object.spec;
const item = (key, ...fields) => ({
  [`k:${JSON.stringify(key)}`]: { '.': {}, ...Object.fromEntries(fields.map((field) => [`f:${field}`, {}])) },
});

test.for([
  [{}, { helm: 1, operator: 1, default: 1, new: 1 }],
  [{ drops: ['helm'] }, { operator: 1, default: 1, new: 1 }],
  [
    { drops: ['helm'], spare: ['spec'] },
    { helm: 1, operator: 1, default: 1, new: 1 },
  ],
  [{ clear: ['spec.default', 'spec.operator'] }, { helm: 1, new: 1 }],
])('with %j, the fields that a manifest lacks end as %j', ([rewrite, result]) => {
  const live = held(
    { ours: 1, helm: 1, operator: 1, default: 1 },
    { kplan: { 'f:ours': {} }, helm: { 'f:helm': {} }, operator: { 'f:operator': {} } },
  );
  expect(merged(live, { new: 1 }, rewrite)).toEqual(result);
});

test('a map that leaves goes with its defaults, unless someone else holds part of it', () => {
  const [spec, ours] = [{ probe: { path: '/', period: 10, timeout: 1 } }, { 'f:probe': { 'f:path': {} } }];
  expect(merged(held(spec, { kplan: ours }), {})).toEqual({});
  const shared = held(spec, { kplan: ours, operator: { 'f:probe': { 'f:timeout': {} } } });
  expect(merged(shared, {})).toEqual({ probe: { period: 10, timeout: 1 } });
});

test('an atomic map or list is replaced whole', () => {
  const live = held({ selector: { a: '1' }, rules: [{ a: 1 }] }, { operator: { 'f:selector': {}, 'f:rules': {} } });
  expect(merged(live, { selector: { b: '1' }, rules: [{ b: 1 }] })).toEqual({
    selector: { b: '1' },
    rules: [{ b: 1 }],
  });
});

test("a keyed list takes the manifest's order and repeats, and keeps others' items in their places", () => {
  const [tcp, udp, theirs] = [
    { port: 53, protocol: 'TCP' },
    { port: 53, protocol: 'UDP' },
    { port: 9, protocol: 'TCP' },
  ];
  const live = held(
    { ports: [udp, theirs, { ...tcp, nodePort: 1 }] },
    {
      kplan: { 'f:ports': { ...item(udp, 'port'), ...item(tcp, 'port') } },
      operator: { 'f:ports': item(theirs, 'port') },
    },
  );
  expect(merged(live, { ports: [{ port: 53, name: 'a' }, udp, udp] }).ports).toEqual([
    { ...tcp, nodePort: 1, name: 'a' },
    udp,
    udp,
    theirs,
  ]);
});

test('a second merge changes nothing, and an object of only our fields ends as the manifest', () => {
  const fieldsOf = (value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [`f:${key}`, fieldsOf(inner)]))
      : {};
  const property = fc.property(jsonObject, jsonObject, (before, after) => {
    const result = merged(held(before, { kplan: fieldsOf(before) }), after);
    expect(canonicalJson(result)).toBe(canonicalJson(after));
    expect(canonicalJson(merged(held(result, { kplan: fieldsOf(after) }), after))).toBe(canonicalJson(after));
  });
  fc.assert(property, { seed: 1 });
});

test.for([
  ['spec.ports[0].name', ['spec', 'ports', 0, 'name']],
  ['data[tls.crt]', ['data', 'tls.crt']],
  ['data.tls.crt', ['data', 'tls.crt']],
  ['spec.portsAndMore', ['spec']],
] as const)("the server's %s is the field %j", ([field, path]) => {
  expect(locateCause(field, { spec: { ports: [{ name: 'a' }] }, data: { tls: {}, 'tls.crt': '' } })).toEqual(path);
});

test.for([
  ['app:1', 'app:2', undefined],
  ['app:1', 'app:latest', 'Always'],
  ['app:1', 'registry:5000/app', 'Always'],
  ['app', 'app@sha256:00', 'IfNotPresent'],
])('from %s to %s, the pull policy that is sent is %s', ([before, after, policy]) => {
  const workload = (image) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    spec: { template: { spec: { containers: [{ name: 'a', image }] } } },
  });
  expect(withImplied(workload(after), workload(before)).spec.template.spec.containers[0].imagePullPolicy).toBe(policy);
});

test.for([
  [{ parallelism: 1 }, {}, 1],
  [{ parallelism: 1 }, { parallelism: 2 }, undefined],
  [{ completions: 1 }, {}, undefined],
])('a Job that goes from %j to %j is sent with the completions %j', ([before, after, completions]) => {
  const job = (spec) => ({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'a' }, spec });
  expect(withImplied(job(after), job(before)).spec.completions).toBe(completions);
});
