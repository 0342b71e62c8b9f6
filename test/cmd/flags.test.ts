import { expect, test } from 'vitest';
import { duration } from '../../cmd/flags.js';

test.for([
  ['90', 90_000],
  ['1.5s', 1500],
  ['250ms', 250],
  ['5m', 300_000],
  ['1h30m', 5_400_000],
  ['0', 0],
] as const)('%s is a length of time', ([typed, ms]) => {
  expect(duration('patience', typed)).toBe(ms);
});

test.for(['', 'soon', '-5s', '5 m', '5x', '0s'])('%j is no timeout', (typed) => {
  expect(() => duration('timeout', typed, 1)).toThrow('--timeout');
});
