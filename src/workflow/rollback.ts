import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { type Diagnostic, failure, KplanError, warning } from '../model/diagnostic.js';
import type { RunEvent } from '../model/event.js';
import type { Revision } from '../model/record.js';
import { currentRevision, lastGoodRevision } from '../record/history.js';
import { decodePlan } from '../record/plan-file.js';
import { apply, carryOut } from './commands.js';
import { withConnections } from './connections.js';
import { bareStack, type Declared, declare } from './declared.js';
import { refuseAbsent } from './history.js';
import type { ApplyOptions, Consents, RunOptions, RunResult, StackOptions } from './options.js';
import { proposeRollback } from './revert.js';
import type { Occasion } from './run.js';
import { openScope } from './scope.js';
import type { Stack } from './stack.js';
import { withSafeDeletesOnly } from './unasked.js';
import { withTurns } from './watch/turn.js';

export interface RollbackOptions extends StackOptions, RunOptions, Consents {
  /** By default the latest that succeeded with other manifests than the current ones. */
  readonly revision?: number;
}

/** Plans the way back to an earlier revision from the record alone, and carries that out like any other plan. */
export function rollback(options: RollbackOptions): Promise<RunResult> {
  return withConnections(options, (connect) =>
    withTurns(options, async (takeTurn) => {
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
      return carryOut(await proposeRollback(scope, revisions, options), options, occasionOf(revisions, options));
    }),
  );
}

/** Like `apply`, but each stack that it fails in then goes back to its last good revision, without asking. */
export async function applyOrRollBack(options: ApplyOptions): Promise<RunResult> {
  let begun = false;
  const onEvent = (event: RunEvent): void => {
    begun ||= event.type === 'step.started';
    options.onEvent?.(event);
  };
  const result = await apply({ ...options, onEvent });
  if (result.outcome !== 'failed' || !begun) return result;
  const tell = (diagnostic: Diagnostic, stack: string): void =>
    onEvent({ type: 'diagnostic', diagnostic, at: new Date().toISOString(), stack });
  const undone = await withConnections(options, (connect) =>
    withTurns(options, async (takeTurn) => {
      const scope = await openScope(await appliedStacks(options), { ...options, takeTurn }, connect);
      const revisions = new Map<string, Revision>();
      for (const stack of scope.stacks) {
        const way = wayBack(stack);
        if (typeof way === 'object') revisions.set(stack.key.name, way);
        else if (way)
          tell(warning('no-rollback', `stack ${stack.key.name} is not rolled back: ${way}`), stack.key.name);
      }
      if (revisions.size === 0) return undefined;
      const stacks = scope.stacks.filter(({ key }) => revisions.has(key.name));
      const others = [...scope.others, ...scope.stacks.filter((stack) => !stacks.includes(stack))];
      const proposals = await proposeRollback({ ...scope, stacks, others }, revisions, {
        ...options,
        ...{ targets: undefined, prune: undefined, adopt: undefined },
      });
      // Agreeing to lose data on the way forward says nothing about what the way back would delete.
      const unasked = { ...options, confirm: undefined, allowDataLoss: undefined };
      const guarded = withSafeDeletesOnly(proposals, stacks, result.plans);
      return carryOut(guarded, unasked, occasionOf(revisions, options));
    }),
  ).catch((error: unknown) => {
    if (!(error instanceof KplanError)) throw error;
    const hint = 'see to that, and run `kplan rollback`';
    throw new KplanError([
      ...error.diagnostics,
      ...failure('no-rollback', 'the apply failed, and so did its rollback', { hint }).diagnostics,
    ]);
  });
  return undone?.outcome === 'cancelled' ? { ...result, outcome: 'cancelled' } : result;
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

/** The revision to go back to, or why there is none. Undefined for a stack that did not fail. */
function wayBack({ stored }: Stack): Revision | string | undefined {
  const { revisions = [] } = stored?.record ?? {};
  if (revisions.at(-1)?.outcome !== 'failed') return undefined;
  const good = revisions.findLast(({ outcome }) => outcome === 'succeeded');
  if (!good) return 'it has never been applied with success';
  if (!good.input) return `its last good revision, ${good.number}, covered only its targets`;
  const isSame =
    currentRevision(revisions) === revisions.at(-1) && revisions.at(-1)?.input?.digest === good.input.digest;
  return isSame ? `its last good revision, ${good.number}, has these same manifests` : good;
}

/** A saved plan names its own stacks, and where their records are. */
async function appliedStacks(options: ApplyOptions): Promise<Declared> {
  const { plan: file, host } = options;
  if (file === undefined) return declare(options, 'record');
  const { plan } = decodePlan(await readFile(resolve(host.cwd, file), 'utf8'), file, host.env.KPLAN_PLAN_KEY);
  const chosen = plan.stacks.map(({ context, work: { stack } }) => ({
    ...bareStack(stack.name, [], {}),
    context,
    stateNamespace: stack.namespace,
  }));
  return { chosen, others: [] };
}

function occasionOf(revisions: ReadonlyMap<string, Revision>, { host }: StackOptions): Occasion {
  const targets = [...revisions].map(([stack, { number }]) => (revisions.size > 1 ? `${number} of ${stack}` : number));
  const commits = new Set([...revisions.values()].map(({ commit }) => commit));
  return {
    host,
    aged: false,
    description: `rollback to ${targets.join(', ')}`,
    commit: commits.size === 1 ? [...commits][0] : undefined,
  };
}
