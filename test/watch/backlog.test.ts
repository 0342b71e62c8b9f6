import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Backlog } from '../../src/watch/backlog.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function taken(backlog, isBusy = (_key) => false) {
  const batch = backlog.take(isBusy);
  return batch && { keys: [...batch.objects.keys()], retry: batch.retry };
}

test('an object that a run still has is kept for later', () => {
  const backlog = new Backlog();
  for (const key of ['a', 'b', 'a']) backlog.add(key);
  expect(taken(backlog, (key) => key === 'a')).toEqual({ keys: ['b'], retry: false });
  expect(taken(backlog)).toEqual({ keys: ['a'], retry: false });
  expect(taken(backlog)).toBeUndefined();
});

test('failures back off up to a limit, whatever happens to the object meanwhile, and hold up no other', () => {
  const backlog = new Backlog();
  expect([1, 2, 3, 4].map(() => backlog.failed('a', 5000))).toEqual([1000, 2000, 4000, 5000]);
  backlog.add('a');
  vi.advanceTimersByTime(4999);
  expect(taken(backlog)).toBeUndefined();
  vi.advanceTimersByTime(1);
  backlog.add('b');
  expect([taken(backlog), taken(backlog)]).toEqual([
    { keys: ['a'], retry: true },
    { keys: ['b'], retry: false },
  ]);
  backlog.repaired('a');
  expect(backlog.failed('a', 5000)).toBe(1000);
});

test('a fight slows repairs down to one in five minutes, and a quiet minute ends it', () => {
  const backlog = new Backlog();
  const round = () => {
    const delayMs = backlog.backOffIfFought('a') ?? 0;
    vi.advanceTimersByTime(delayMs);
    expect(backlog.backOffIfFought('a')).toBeUndefined();
    backlog.repaired('a');
    return delayMs / 1000;
  };
  expect(Array.from({ length: 14 }, round)).toEqual([0, 0, 0, 0, 0, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
  vi.advanceTimersByTime(61_000);
  expect([round(), round()]).toEqual([0, 0]);
});

test('what only lost a race joins the rest, and retries that are always due starve nothing', () => {
  const backlog = new Backlog();
  const round = () => {
    backlog.failed('failing', 0);
    backlog.postpone('raced', 0);
    backlog.add('new');
    return taken(backlog)?.keys.toSorted();
  };
  expect([round(), round(), round()]).toEqual([['failing'], ['new', 'raced'], ['failing']]);
});
