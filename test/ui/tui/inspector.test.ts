import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { initialState } from '../../../src/ui/progress/state.js';
import { inspector } from '../../../src/ui/tui/inspector.js';
import { shop } from '../progress/runs.js';

const [first, second] = initialState([shop]).entries;
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test('asks only about a selection that stays, again and again, until there is none', async () => {
  const inspect = vi.fn(async () => ({ events: [], logs: [] }));
  const watch = inspector(inspect, () => {});
  watch(first);
  watch(second);
  await vi.advanceTimersByTimeAsync(3000);
  expect(inspect.mock.calls).toEqual(Array(2).fill(['shop', second.step.resource]));
  watch(undefined);
  expect(vi.getTimerCount()).toBe(0);
});

test('reports a refusal, and drops an answer that comes too late', async () => {
  const looks = [];
  const refuse = () => new Promise((_, reject) => setTimeout(reject, 1000, new Error('forbidden')));
  const watch = inspector(refuse, (look) => looks.push(look));
  watch(first);
  await vi.advanceTimersByTimeAsync(500);
  watch(second);
  await vi.advanceTimersByTimeAsync(1500);
  expect(looks).toEqual([{ entry: second, error: 'forbidden' }]);
});
