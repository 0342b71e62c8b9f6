import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { canonicalJson, isObject, valueAt } from '../../src/base/json.js';
import { appendKey, matchFields, parseFieldPath } from '../../src/kube/field-path.js';
import { managersOf } from '../../src/kube/managed-fields.js';
import { mergePatch } from '../../src/kube/merge-patch.js';
import { marksOf, PART_OF, stamp } from '../../src/ownership/marks.js';
import { disowned } from '../../src/ownership/owner.js';
import { shape } from '../../src/ownership/shape.js';
import { jsonObject } from '../support/any-json.js';

const marks = marksOf({ name: 'shop', namespace: 'prod' });
const managedBy = (owners) => ({
  managedFields: Object.entries(owners).map(([manager, fieldsV1]) => ({ manager, fieldsV1 })),
});

describe('a field path', () => {
  test.for([
    ['spec.containers[web].image', ['spec', 'containers', 'web', 'image']],
    ['metadata.labels["a.b/c"]', ['metadata', 'labels', 'a.b/c']],
    ['webhooks[gate.kplan.test].rules[*]', ['webhooks', 'gate.kplan.test', 'rules', '*']],
  ] as const)('%s is parsed', ([text, steps]) => {
    expect(parseFieldPath(text)).toEqual(steps);
  });

  test('of any keys is read back as it was written', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: 'binary-ascii' })), (keys) => {
        expect(parseFieldPath(keys.reduce(appendKey, ''))).toEqual(keys);
      }),
      { seed: 1 },
    );
  });

  test('finds an item in two lists of different orders', () => {
    const [left, right] = [
      {
        list: [
          { name: 'a', v: 1 },
          { name: 'b', v: 1 },
        ],
      },
      { list: [{ name: 'b', v: 2 }] },
    ];
    expect(matchFields(['list', '*', 'v'], left, right)).toEqual([
      { left: ['list', 0, 'v'], right: undefined },
      { left: ['list', 1, 'v'], right: ['list', 0, 'v'] },
    ]);
    expect(matchFields(['list', 'c', 'v'], left, right)).toEqual([]);
  });

  test('has managers by key, by value, or through an atomic whole', () => {
    const live = {
      ports: [
        { port: 53, protocol: 'UDP' },
        { port: 53, protocol: 'TCP' },
      ],
      set: ['x'],
      atomic: [{ a: 1 }],
      metadata: managedBy({
        one: { 'f:ports': { 'k:{"port":53,"protocol":"TCP"}': { 'f:port': {} } }, 'f:atomic': {} },
        two: { 'f:set': { 'v:"x"': {} } },
      }),
    };
    const paths = [
      ['ports', 0, 'port'],
      ['ports', 1, 'port'],
      ['set', 0],
      ['atomic', 0, 'a'],
    ];
    expect(paths.map((path) => managersOf(live, path))).toEqual([[], ['one'], ['two'], ['one']]);
    expect(managersOf(live, ['atomic', 0, 'a'], true)).toEqual([]);
  });
});

describe('a merge patch', () => {
  /** RFC 7386. */
  function patched(target, patch) {
    if (!isObject(patch)) return patch;
    const result = new Map(Object.entries(isObject(target) ? target : {}));
    for (const [key, value] of Object.entries(patch)) {
      if (value === null) result.delete(key);
      else result.set(key, patched(result.get(key), value));
    }
    return Object.fromEntries(result);
  }

  test('turns one object into the other, and is empty between equals', () => {
    fc.assert(
      fc.property(jsonObject, jsonObject, (before, after) => {
        expect(canonicalJson(patched(before, mergePatch(before, after)))).toBe(canonicalJson(after));
        expect(mergePatch(before, structuredClone(before))).toEqual({});
      }),
      { seed: 2, numRuns: 500 },
    );
  });
});

describe('the body that is sent', () => {
  test.for([
    ['kplan', { replicas: 2 }, 4],
    ['kplan', {}, 4],
    ['autoscaler', { replicas: 2 }, undefined],
    ['autoscaler', {}, undefined],
  ] as const)('for a left field that %s owns, given %j, has %s', ([manager, spec, sent]) => {
    const live = { spec: { replicas: 4 }, metadata: managedBy({ [manager]: { 'f:spec': { 'f:replicas': {} } } }) };
    expect(valueAt(shape({ spec }, { leave: ['spec.replicas'] }, marks, live), 'spec', 'replicas')).toBe(sent);
  });

  test("has the live value inside an atomic list, and the manifest's for a new object", () => {
    const manifest = {
      rules: [
        { name: 'b', weight: 1 },
        { name: 'a', weight: 1 },
      ],
    };
    const live = { rules: [{ name: 'a', weight: 9 }], metadata: managedBy({ canary: { 'f:rules': {} } }) };
    const shaping = { leave: ['rules[*].weight'] };
    expect(shape(manifest, shaping, marks, live).rules).toEqual([
      { name: 'b', weight: 1 },
      { name: 'a', weight: 9 },
    ]);
    expect(shape(manifest, shaping, marks, undefined).rules).toEqual(manifest.rules);
  });

  test('has the marks in its own labels only, though an anchor shares them', () => {
    const shared = Object.freeze({ tier: 'back' });
    const body = shape({ metadata: { labels: shared }, data: shared }, {}, marks, undefined);
    expect([valueAt(body, 'metadata', 'labels', PART_OF), body.data]).toEqual([marks.label, { tier: 'back' }]);
  });
});

describe('the proof of ownership', () => {
  const labelledBy = (manager) => managedBy({ [manager]: { 'f:metadata': { 'f:labels': { [`f:${PART_OF}`]: {} } } } });
  const ours = (metadata = {}) => stamp({ metadata: { uid: '1', ...labelledBy('kplan'), ...metadata } }, marks);
  const helm = { annotations: { 'meta.helm.sh/release-name': 'web' } };

  test.for([
    ['the recorded object', ours(), { uid: '1' }, true],
    ['one made by a run that was killed', ours(), { pending: true }, true],
    ['one adopted from Helm', ours(helm), { uid: '1', adoptedFrom: 'Helm release web' }, true],
    ['one recreated from a copy', ours(), { uid: '0' }, false],
    ['one whose label a controller copied', ours(labelledBy('operator')), { pending: true }, false],
    ['one whose label was removed', { metadata: { uid: '1' } }, { uid: '1' }, false],
    ['one that Helm has taken', ours(helm), { uid: '1' }, false],
    [
      'one that another stack has taken',
      stamp(ours(), marksOf({ name: 'shop', namespace: 'test' })),
      { uid: '1' },
      false,
    ],
  ] as const)('of %s', ([, live, entry, proved]) => {
    expect(disowned(live, entry, marks) === undefined).toBe(proved);
  });
});
