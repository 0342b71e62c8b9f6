import { expect, test } from 'vitest';
import { summarize } from '../../src/model/plan.js';
import type { Revision } from '../../src/model/record.js';
import { BY_WATCH, lastGoodRevision, withRevision } from '../../src/record/history.js';

type Run = readonly [digest: string, outcome: Revision['outcome'], description?: string];

function after(runs: readonly Run[]) {
  return runs.reduce<Revision[]>(
    (revisions, [digest, outcome, description]) =>
      withRevision(revisions, {
        at: '',
        by: '',
        outcome,
        description,
        summary: summarize([]),
        input: { digest, parts: 1 },
      }),
    [],
  );
}

test('ten revisions are kept, the last good one among them', () => {
  const revisions = after([
    ['good', 'succeeded'],
    ...Array.from({ length: 30 }, (_, n): Run => [`bad-${n}`, 'failed']),
  ]);
  expect(revisions.map(({ number }) => number)).toEqual([1, 23, 24, 25, 26, 27, 28, 29, 30, 31]);
  expect(lastGoodRevision(revisions)?.number).toBe(1);
});

test("a watcher's attempts at one input are one revision, and a person's are not", () => {
  const attempts = (by?: string) =>
    after([
      ['a', 'failed', by],
      ['a', 'cancelled', by],
      ['a', 'succeeded', by],
      ['b', 'failed', by],
    ]);
  expect(attempts(BY_WATCH).map(({ outcome }) => outcome)).toEqual(['succeeded', 'failed']);
  expect(attempts()).toHaveLength(4);
});

test('a rollback that did not succeed is tried again, to the same revision', () => {
  const good: Run[] = [
    ['a', 'succeeded'],
    ['b', 'succeeded'],
  ];
  expect(lastGoodRevision(after([...good, ['c', 'failed'], ['b', 'failed', 'rollback to 2']]))?.number).toBe(2);
  expect(lastGoodRevision(after([...good, ['a', 'cancelled', 'rollback to 1']]))?.number).toBe(1);
});
