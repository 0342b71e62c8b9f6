import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { canonicalJson, valueAt } from '../../src/base/json.js';
import { matchFields, parseFieldPath } from '../../src/kube/field-path.js';
import { MASK } from '../../src/model/plan.js';
import { estimatedChanges, updateChanges } from '../../src/plan/diff/changes.js';
import { diff } from '../../src/plan/diff/diff.js';
import { jsonObject } from '../support/any-json.js';

const changes = (before, after) => diff(before, after).map(({ change }) => change);
const named = (...names) => names.map((name) => ({ name }));
const secret = (data, metadata = {}) => ({ apiVersion: 'v1', kind: 'Secret', metadata, data });

describe('diff', () => {
  test.for([
    ['a value', { a: { b: 1 } }, { a: { b: 2 } }, [{ path: 'a.b', before: 1, after: 2 }]],
    ['a type', { a: 1 }, { a: '1' }, [{ path: 'a', before: 1, after: '1' }]],
    [
      'falsy values',
      { a: 0, b: '' },
      { c: false },
      [
        { path: 'a', before: 0 },
        { path: 'b', before: '' },
        { path: 'c', after: false },
      ],
    ],
    ['null as absent', { a: null }, {}, []],
    ['a new map by its members', {}, { a: { 'x.y/z': 1 } }, [{ path: 'a["x.y/z"]', after: 1 }]],
    ['an empty map whole', {}, { emptyDir: {} }, [{ path: 'emptyDir', after: {} }]],
    [
      'a list of words whole',
      { args: ['a'] },
      { args: ['a', 'b'] },
      [{ path: 'args', before: ['a'], after: ['a', 'b'] }],
    ],
    [
      'an inserted item alone',
      { env: named('a', 'c') },
      { env: named('a', 'b', 'c') },
      [{ path: 'env[b]', after: { name: 'b' } }],
    ],
    [
      'order',
      { env: named('a', 'b') },
      { env: named('b', 'a') },
      [{ path: 'env', before: ['a', 'b'], after: ['b', 'a'] }],
    ],
    [
      'an item with no key',
      { rules: [{ v: 1 }, { v: 3 }] },
      { rules: [{ v: 1 }, { v: 2 }, { v: 3 }] },
      [{ path: 'rules[1]', after: { v: 2 } }],
    ],
    [
      'items by the first key that tells them apart',
      {
        mounts: [
          { name: 'v', mountPath: '/a' },
          { name: 'v', mountPath: '/b' },
        ],
      },
      {
        mounts: [
          { name: 'v', mountPath: '/a' },
          { name: 'v', mountPath: '/b', readOnly: true },
        ],
      },
      [{ path: 'mounts[/b].readOnly', after: true }],
    ],
    [
      "nothing of the server's bookkeeping",
      { metadata: { resourceVersion: '1' } },
      { metadata: { resourceVersion: '2', generation: 2 } },
      [],
    ],
  ])('shows %s', ([, before, after, expected]) => {
    expect(changes(before, after)).toEqual(expected);
  });

  test('is empty for equal objects, and never misses a changed value', () => {
    fc.assert(
      fc.property(jsonObject, jsonObject, (a, b) => {
        expect(changes({ spec: a }, { spec: JSON.parse(JSON.stringify(a)) })).toEqual([]);
        expect(changes({ spec: a }, { spec: b }).length > 0).toBe(canonicalJson(a) !== canonicalJson(b));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test('prints paths that ignore-fields takes back', () => {
    fc.assert(
      fc.property(fc.string({ unit: 'binary-ascii' }), fc.stringMatching(/^[\w./-]+$/), (key, name) => {
        const holding = (value) => ({ spec: { items: [{ name: `${name}2` }, { name, map: { [key]: value } }] } });
        const [change] = changes(holding(1), holding(2));
        const matches = matchFields(parseFieldPath(change?.path ?? ''), holding(1), {});
        expect(matches.map(({ left = [] }) => valueAt(holding(1), ...left))).toContain(1);
      }),
      { seed: 2, numRuns: 500 },
    );
  });

  test("shows a Secret's keys, and its values nowhere", () => {
    const [old, wanted] = [btoa('old-value'), btoa('new-value')];
    const annotations = {
      note: 'is new-value',
      'kubectl.kubernetes.io/last-applied-configuration': wanted,
      team: 'shop',
    };
    const after = secret({ a: wanted, 'c.d': btoa('1'), same: old }, { annotations });
    expect(changes(secret({ a: old, b: old, same: old }), after)).toEqual([
      { path: 'metadata.annotations.note', after: MASK, sensitive: true },
      { path: 'metadata.annotations.team', after: 'shop' },
      { path: 'data.a', before: MASK, after: MASK, sensitive: true },
      { path: 'data.b', before: MASK, sensitive: true },
      { path: 'data["c.d"]', after: MASK, sensitive: true },
    ]);
  });

  test('masks any data of a Secret', () => {
    const data = fc.option(fc.dictionary(fc.string(), fc.base64String()), { nil: undefined });
    fc.assert(
      fc.property(data, data, (a, b) => {
        const shown = changes(secret(a), secret(b)).flatMap(({ before, after }) => [before, after]);
        expect(shown.filter((value) => value !== undefined && value !== MASK)).toEqual([]);
      }),
      { seed: 3 },
    );
  });
});

describe('changes', () => {
  const managed = (spec, owners) => ({
    spec,
    metadata: {
      managedFields: Object.entries(owners).map(([manager, field]) => ({
        manager,
        fieldsV1: { 'f:spec': { [`f:${field}`]: {} } },
      })),
    },
  });

  test('name the manager of a drifted field, but not in an adoption', () => {
    const live = managed({ a: 1, b: 1 }, { kplan: 'a', 'kubectl-edit': 'b' });
    const blamed = (owned) => updateChanges(live, { spec: { a: 2, b: 2 } }, owned).map(({ changedBy }) => changedBy);
    expect([blamed(true), blamed(false)]).toEqual([
      [undefined, 'kubectl-edit'],
      [undefined, undefined],
    ]);
  });

  test('without a dry run leave out defaults and the fields of others', () => {
    const live = managed({ dropped: 1, theirs: 1, defaulted: 1, set: 1 }, { kplan: 'dropped', other: 'theirs' });
    expect(estimatedChanges(live, { spec: { set: 2 } }).map(({ path }) => path)).toEqual(['spec.dropped', 'spec.set']);
  });

  test('blame a replacement only on the fields that may not change', () => {
    const body = { spec: { replicas: 2, serviceName: 'b' } };
    const message =
      "Forbidden: updates to statefulset spec for fields other than 'replicas', and 'template' are forbidden";
    const found = estimatedChanges({ spec: { replicas: 1, serviceName: 'a' } }, body, body, [
      { field: 'spec', message },
    ]);
    expect(found.filter(({ forcesReplace }) => forcesReplace).map(({ path }) => path)).toEqual(['spec.serviceName']);
  });
});
