import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { failure, isError, KplanError, throwIfErrors } from '../model/diagnostic.js';
import type { Plan } from '../model/plan.js';
import { breakLock, lockAddress } from '../record/lock.js';
import { commitOf } from './commit.js';
import { missingConsents, strayConsents, withConsents } from './consents.js';
import { proposeDestroy } from './destroy.js';
import type { ApplyOptions, DestroyOptions, PlanOptions, RunResult } from './options.js';
import { carryOut } from './run/review.js';
import { openSavedPlan, savePlan } from './run/saved-plan.js';
import { inTurn } from './run/turn.js';
import { openScope, type ScopeOptions } from './scope.js';
import { type Connect, explained, withConnections } from './session.js';
import { declare } from './stacks/declare.js';
import { readInputs } from './stacks/input.js';
import { type Proposal, proposeApply } from './stacks/plan.js';

/** What `apply` or `destroy` would do, one plan for each stack. Writes nothing to the cluster. */
export function plan(options: PlanOptions): Promise<readonly Plan[]> {
  return withConnections(options, async (connect) => {
    const proposed = await propose(options, connect);
    const proposals = proposed.map((proposal) => ({ ...proposal, work: withConsents(proposal.work, options) }));
    throwIfErrors(
      strayConsents(
        proposals.map(({ work }) => work.plan),
        options.doubtfulIds,
      ),
    );
    if (options.out !== undefined) await savePlan(options.out, proposals, options, await commitOf(options));
    return proposals.map(({ work }) => ({
      ...work.plan,
      warnings: [...work.plan.warnings, ...missingConsents(work, 'warning')],
    }));
  });
}

/** Plans, or opens a saved plan, and carries that out. Throws a `KplanError` if it is refused before it begins. */
export async function apply(options: ApplyOptions): Promise<RunResult> {
  if (!options.rollbackOnFailure) return applyOnce(options);
  return (await import('./rollback-on-failure.js')).applyOrRollBack(applyOnce, options);
}

function applyOnce(options: ApplyOptions): Promise<RunResult> {
  const { host } = options;
  return inTurn(options, async (connect, takeTurn) => {
    if (options.plan !== undefined) {
      const { proposals, commit } = await openSavedPlan(options.plan, options, connect);
      await takeTurn(proposals.map(({ cluster, work }) => ({ cluster, key: work.stack })));
      return carryOut(proposals, options, { host, commit, aged: true });
    }
    const [proposals, commit] = await Promise.all([propose({ ...options, takeTurn }, connect), commitOf(options)]);
    return carryOut(proposals, options, { host, commit, aged: false });
  });
}

/** Deletes all that a stack owns, in reverse order, from its record alone. */
export function destroy(options: DestroyOptions): Promise<RunResult> {
  return inTurn(options, async (connect, takeTurn) => {
    const proposals = await propose({ ...options, takeTurn, destroy: true }, connect);
    const isAbsent = ({ work }: Proposal): boolean => !work.recordVersion && work.plan.steps.length === 0;
    if (!proposals.every(isAbsent)) return carryOut(proposals, options, { host: options.host, aged: false });
    // A destroy that was killed at its very end leaves only its lock.
    for (const { cluster, work } of proposals) await breakLock(cluster, lockAddress(work.stack), 'if expired');
    const plans = proposals.map(({ work }) => work.plan);
    options.onPlan?.(plans);
    return { outcome: 'succeeded', plans };
  });
}

async function propose(options: PlanOptions & ScopeOptions, connect: Connect): Promise<Proposal[]> {
  const declared = await declare(options, options.destroy ? 'record' : 'apply');
  const scope = await openScope(declared, options, connect).catch(async (error: unknown) => {
    const known = explained(error);
    if (options.destroy || !(known instanceof KplanError)) throw known;
    // What is wrong with the input is worth knowing even without a cluster.
    const origins = declared.chosen.map((config) => ({
      config,
      namespace: config.namespace ?? options.namespace ?? 'default',
    }));
    const ofInput = (await readInputs(origins, options.host)).flatMap(({ diagnostics }) => diagnostics.filter(isError));
    throw new KplanError([...ofInput, ...known.diagnostics]);
  });
  if (!options.destroy) return proposeApply(scope, options);
  const lost = options.paths?.find((path) => path !== '-' && !existsSync(resolve(options.host.cwd, path)));
  if (lost !== undefined && !scope.stacks.some(({ stored }) => stored)) {
    throw failure('path-not-found', `no such file or folder: ${lost}`, {
      hint: `to name a stack, pass --stack ${lost}`,
    });
  }
  return proposeDestroy(scope, options);
}
