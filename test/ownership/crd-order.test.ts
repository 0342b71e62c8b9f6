import { expect, test } from 'vitest';
import { isDowngrade, isUpgrade } from '../../src/ownership/crd-order.js';

/** The last version is the stored one. */
const crd = ({ versions = ['v1'], spec = {}, labels = {} } = {}) => ({
  kind: 'CustomResourceDefinition',
  metadata: { labels },
  spec: {
    versions: versions.map((name) => ({
      name,
      served: true,
      storage: name === versions.at(-1),
      schema: { openAPIV3Schema: { properties: { spec } } },
    })),
  },
});
const stamped = (version) => ({ labels: { 'app.kubernetes.io/version': version } });
const list = (properties) => ({ spec: { items: { properties } } });

test.each([
  ['a description', {}, { spec: { description: 'new' } }, 'same'],
  ['a field in a list', list({ a: {} }), list({ a: {}, b: {} }), 'newer'],
  ['a renamed field', list({ a: {} }), list({ b: {} }), 'apart'],
  ['a value of an enum', { spec: { enum: ['a'] } }, { spec: { enum: ['a', 'b'] } }, 'newer'],
  ['a later API version', { versions: ['v1beta1'] }, { versions: ['v1beta1', 'v1'] }, 'newer'],
  ['a retired API version', { versions: ['v1beta1', 'v1'] }, { versions: ['v1'] }, 'apart'],
  ['a version label', stamped('v1.9.0'), stamped('v1.10.0'), 'newer'],
  ['a lower label and a new field', stamped('2.0'), { ...stamped('1.0'), ...list({ a: {} }) }, 'apart'],
  ['a schema for what was free', { spec: { 'x-kubernetes-preserve-unknown-fields': true } }, list({ a: {} }), 'apart'],
])('%s', (_, before, after, order) => {
  const [old, next] = [crd(before), crd(after)];
  expect([isUpgrade(old, next), isDowngrade(old, next), isDowngrade(next, old)]).toEqual(
    { same: [false, false, false], newer: [true, false, true], apart: [false, true, true] }[order],
  );
});
