import { expect, test } from 'vitest';
import { REQUIRED } from './histories/driver/coverage.js';
import { play } from './histories/driver/play.js';
import { bin, sharedCluster } from './support/harness.js';

/** Between them these do all that is `REQUIRED`. Any change to the generator gives a seed another history. */
const FEW = [4, 12, 13, 16, 17, 20];

/** Seeds and ranges, as in `7,20-29`. */
const chosen = process.env.KPLAN_HISTORIES?.split(',').flatMap((range) => {
  const [first, last = first] = range.split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
});
const seeds = chosen ?? FEW;
const counts = new Map<string, number>();

test.concurrent.for(seeds)('the history of seed %i loses nothing by surprise', { timeout: 600_000 }, async (seed) => {
  const { violations, covered, story } = await play(sharedCluster(), bin(), seed);
  for (const word of covered) counts.set(word, (counts.get(word) ?? 0) + 1);
  expect(violations, `Replay with KPLAN_HISTORIES=${seed}\n${story}`).toEqual([]);
});

test.runIf(FEW.every((seed) => seeds.includes(seed)))('the histories did every kind of thing', () => {
  if (chosen) console.table(Object.fromEntries([...counts].sort()));
  expect(REQUIRED.filter((word) => !counts.has(word))).toEqual([]);
});
