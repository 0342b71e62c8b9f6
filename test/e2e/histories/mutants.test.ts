import pMap from 'p-map';
import { expect, test } from 'vitest';
import { bin, sharedCluster } from '../support/harness.js';
import { play } from './driver/play.js';
import { buildMutant, MUTANTS, mutatedSource } from './mutants.js';

const SEEDS = Array.from({ length: 300 }, (_, index) => index + 1);

test.for(MUTANTS)('the source still has the guard: $guard', (mutant) => {
  expect(() => mutatedSource(mutant)).not.toThrow();
});

test.runIf(process.env.KPLAN_MUTANTS).concurrent.for(MUTANTS)(
  'a history fails without the guard: $guard',
  { timeout: 3_600_000 },
  async (mutant) => {
    const mutated = await buildMutant(mutant);
    let caught: { seed: number; text: string } | undefined;
    const attempt = async (seed: number) => {
      if (caught) return;
      const { violations } = await play(sharedCluster(), mutated, seed);
      const found = violations.find(({ rule }) => mutant.rules.includes(rule));
      caught ??= found && { seed, text: `${found.rule}: ${found.text}` };
    };
    await pMap(SEEDS, attempt, { concurrency: 2 });
    expect(caught).toBeDefined();
    const { violations, story } = await play(sharedCluster(), bin(), caught.seed);
    expect(violations, `Seed ${caught.seed} fails with the guard too:\n${story}`).toEqual([]);
    console.log(`Without "${mutant.guard}", seed ${caught.seed} fails. ${caught.text}`);
  },
);
