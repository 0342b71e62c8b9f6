import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { type Diagnostic, failure, KplanError, warning } from '../model/diagnostic.js';
import type { RunEvent } from '../model/event.js';
import type { Revision } from '../model/record.js';
import { withSafeDeletesOnly } from '../plan/guards/unattended.js';
import { currentRevision } from '../record/history.js';
import { decodePlan } from '../record/plan-file.js';
import { emitter } from './emitter.js';
import type { ApplyOptions, RunResult } from './options.js';
import { proposeRollback } from './revert.js';
import { rollbackContext } from './rollback.js';
import { carryOut } from './run/review.js';
import { inTurn } from './run/turn.js';
import { openScope } from './scope.js';
import { bareStack, type Declared, declare } from './stacks/declare.js';
import type { Stack } from './stacks/open.js';

/** Like `apply`, but each stack that it fails in then goes back to its last good revision, without asking. */
export async function applyOrRollBack(
  apply: (options: ApplyOptions) => Promise<RunResult>,
  options: ApplyOptions,
): Promise<RunResult> {
  let begun = false;
  const onEvent = (event: RunEvent): void => {
    begun ||= event.type === 'step.started';
    options.onEvent?.(event);
  };
  const result = await apply({ ...options, onEvent });
  if (result.outcome !== 'failed' || !begun) return result;
  const tell = (diagnostic: Diagnostic, stack: string): void =>
    emitter(options)(stack, { type: 'diagnostic', diagnostic });
  // A reader goes by the last event, and the apply has failed even if its rollback succeeds.
  const onRollbackEvent = (event: RunEvent): void =>
    options.onEvent?.(event.type === 'run.finished' ? { ...event, outcome: 'failed', rollback: event.outcome } : event);
  const undone = await inTurn(options, async (connect, takeTurn) => {
    const stateNamespace = options.plan === undefined ? options.stateNamespace : undefined;
    const scope = await openScope(await appliedStacks(options), { ...options, stateNamespace, takeTurn }, connect);
    const revisions = new Map<string, Revision>();
    for (const stack of scope.stacks) {
      const way = wayBack(stack);
      if (typeof way === 'object') revisions.set(stack.key.name, way);
      else if (way) tell(warning('no-rollback', `stack ${stack.key.name} is not rolled back: ${way}`), stack.key.name);
    }
    for (const [stack, { number }] of revisions)
      tell(warning('rolling-back', `the apply failed, so stack ${stack} goes back to revision ${number}`), stack);
    if (revisions.size === 0) return undefined;
    const stacks = scope.stacks.filter(({ key }) => revisions.has(key.name));
    const others = [...scope.others, ...scope.stacks.filter((stack) => !stacks.includes(stack))];
    const proposals = await proposeRollback({ ...scope, stacks, others }, revisions, {
      ...options,
      ...{ targets: undefined, prune: undefined, adopt: undefined },
    });
    // Agreeing to lose data on the way forward says nothing about what the way back would delete.
    const unasked = {
      ...options,
      confirm: undefined,
      allowDataLoss: undefined,
      doubtfulIds: undefined,
      onEvent: onRollbackEvent,
    };
    const guarded = withSafeDeletesOnly(proposals, stacks, result.plans);
    return carryOut(guarded, unasked, rollbackContext(revisions, options));
  }).catch((error: unknown) => {
    if (!(error instanceof KplanError)) throw error;
    const hint = 'see to that, and run `kplan rollback`';
    throw new KplanError([
      ...error.diagnostics,
      ...failure('no-rollback', 'the apply failed, and so did its rollback', { hint }).diagnostics,
    ]);
  });
  return undone?.outcome === 'cancelled' ? { ...result, outcome: 'cancelled' } : result;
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

/** A saved plan names its stacks and their records. Its project file, if that is at hand, has their order and health. */
async function appliedStacks(options: ApplyOptions): Promise<Declared> {
  const { plan: file, host } = options;
  if (file === undefined) return declare(options, 'record');
  const { plan } = decodePlan(await readFile(resolve(host.cwd, file), 'utf8'), file, host.env.KPLAN_PLAN_KEY);
  const project = plan.input.project && (options.project ?? plan.input.project);
  const { vars, varFiles } = options;
  const declared = project
    ? await declare({ host, project, vars, varFiles }, 'record').catch((error: unknown) =>
        error instanceof KplanError ? undefined : Promise.reject(error),
      )
    : undefined;
  const chosen = plan.stacks.map(({ context, work: { stack } }) => {
    const { dependsOn = [], healthRules = {} } = declared?.chosen.find(({ name }) => name === stack.name) ?? {};
    return { ...bareStack(stack.name, [], {}), dependsOn, healthRules, context, stateNamespace: stack.namespace };
  });
  return { chosen, others: [] };
}
