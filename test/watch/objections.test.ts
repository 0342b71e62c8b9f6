import { expect, test } from 'vitest';
import { objections } from '../../src/watch/objections.js';

const revisions = ['older', 'newer'].map((commit, index) => ({ number: index + 1, commit, description: 'watch' }));
const planned = (steps) => ({
  record: { installed: true, revisions },
  key: { name: 'shop' },
  draft: { decisions: steps },
});
const codes = (steps, snapshot, isFirst) =>
  objections(planned(steps), { warnings: [], ...snapshot }, isFirst).map(({ code }) => code);

test.each([
  ['older', true, ['stale-checkout']],
  ['older', false, []],
  ['newer', true, []],
  ['newest', true, []],
  [undefined, true, []],
])('a checkout at %s, for a new leader: %s', (commit, isFirst, expected) => {
  expect(codes([], { commit }, isFirst)).toEqual(expected);
});

test('a watcher changes no Secret to a value that its chart has made anew', () => {
  const step = (resource, generated) => [
    { action: 'update', resource, changes: [{ path: 'data.password', generated }] },
  ];
  expect(codes(step('Secret/shop/db', true), {}, false)).toEqual(['chart-unstable']);
  expect(codes([...step('Secret/shop/db', undefined), ...step('ConfigMap/shop/db', true)], {}, false)).toEqual([]);
});
