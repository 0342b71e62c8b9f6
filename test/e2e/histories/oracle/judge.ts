import { judgeLosses, type Loss, lossesOf } from './deletes.js';
import type { Run, Violation } from './evidence.js';
import { type Memory, remember } from './memory.js';
import { judgeOutcome } from './outcome.js';

/** Judges the next run of a history. */
export function judge(memory: Memory, run: Run): { losses: Loss[]; violations: Violation[] } {
  remember(memory, run);
  const { losses, violations } = lossesOf(run);
  return { losses, violations: [...violations, ...judgeLosses(memory, run, losses), ...judgeOutcome(memory, run)] };
}
