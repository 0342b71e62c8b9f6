import { failure } from '../model/diagnostic.js';
import type { Revision } from '../model/record.js';
import { BY_ROLLBACK, lastGoodRevision } from '../record/history.js';
import { refuseAbsent } from './history.js';
import type { Consents, PlanningOptions, RunOptions, RunResult, StackOptions } from './options.js';
import { proposeRollback } from './revert.js';
import { carryOut } from './run/review.js';
import type { RunContext } from './run/run.js';
import { inTurn } from './run/turn.js';
import { openScope } from './scope.js';
import { declare } from './stacks/declare.js';
import type { Stack } from './stacks/open.js';

export interface RollbackOptions
  extends StackOptions,
    RunOptions,
    Consents,
    Pick<PlanningOptions, 'adopt' | 'restartOnChange' | 'wait'> {
  /** By default the latest that succeeded with other manifests than the current ones. */
  readonly revision?: number;
}

/** Plans the way back to an earlier revision from the record alone, and carries that out like any other plan. */
export function rollback(options: RollbackOptions): Promise<RunResult> {
  return inTurn(options, async (connect, takeTurn) => {
    const declared = await declare(options, 'record');
    // Each stack has its own history, and the last change of some may be months old.
    if (declared.chosen.length > 1 && (!options.stacks?.length || options.revision !== undefined)) {
      throw failure(
        'usage',
        options.stacks?.length ? 'a revision belongs to one stack' : 'name the stacks to roll back',
        {
          hint: `pass --stack with one of ${declared.chosen.map(({ name }) => name).join(', ')}`,
        },
      );
    }
    const scope = await openScope(declared, { ...options, takeTurn }, connect);
    await refuseAbsent(scope.stacks);
    const revisions = new Map(scope.stacks.map((stack) => [stack.key.name, revisionOf(stack, options.revision)]));
    return carryOut(await proposeRollback(scope, revisions, options), options, rollbackContext(revisions, options));
  });
}

function revisionOf({ key, stored }: Stack, number: number | undefined): Revision {
  const { revisions = [] } = stored?.record ?? {};
  const found = number === undefined ? lastGoodRevision(revisions) : revisions.find((one) => one.number === number);
  if (found?.input) return found;
  const kept = revisions.flatMap((one) => (one.input ? one.number : []));
  const hint = `\`kplan history\` lists them; you can go back to ${kept.join(', ') || 'none'}`;
  if (found) throw failure('no-revision', `revision ${number} of stack ${key.name} covered only its targets`, { hint });
  const wanted = number === undefined ? 'earlier revision that succeeded with other manifests' : `revision ${number}`;
  throw failure('no-revision', `stack ${key.name} has no ${wanted}`, { hint });
}

export function rollbackContext(revisions: ReadonlyMap<string, Revision>, { host }: StackOptions): RunContext {
  const targets = [...revisions].map(([stack, { number }]) => (revisions.size > 1 ? `${number} of ${stack}` : number));
  const commits = new Set([...revisions.values()].map(({ commit }) => commit));
  return {
    host,
    aged: false,
    description: `${BY_ROLLBACK} to ${targets.join(', ')}`,
    commit: commits.size === 1 ? [...commits][0] : undefined,
  };
}
