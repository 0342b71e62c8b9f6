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

test('a chart that renders differently each time may create a Secret, and not change one', () => {
  const unstable = { warnings: [{ code: 'chart-unstable' }] };
  const step = (action) => [{ action, resource: 'Secret/shop/db', changes: [{ path: 'data.password' }] }];
  expect(codes(step('update'), unstable, false)).toEqual(['chart-unstable']);
  expect([...codes(step('create'), unstable, false), ...codes(step('update'), {}, false)]).toEqual([]);
});
