import { afterEach, expect, test, vi } from 'vitest';
import { announcer } from '../../src/execute/wait/announcer.js';

afterEach(() => void vi.useRealTimers());

test('says only what still stands after a moment, once, and nothing after the step has ended', () => {
  vi.useFakeTimers();
  const said = [];
  const step = new AbortController();
  const announce = announcer((message) => said.push(message), step.signal);
  for (const moment of [['unseen', '0/2'], ['0/2'], ['flicker', '0/2'], ['1/2']]) {
    for (const message of moment) announce(message);
    vi.runAllTimers();
  }
  announce('nearly done');
  step.abort();
  vi.runAllTimers();
  expect(said).toEqual(['0/2', '1/2']);
});
