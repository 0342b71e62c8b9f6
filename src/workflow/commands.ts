import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { inspect } from '../execute/inspect.js';
import { failure, isError, KplanError, throwIfErrors } from '../model/diagnostic.js';
import type { Plan } from '../model/plan.js';
import { redactor } from '../model/secrets.js';
import { breakLock, lockAddress } from '../record/lock.js';
import { type Connect, explained, withConnections } from './connections.js';
import { missingConsents, withConsents } from './consents.js';
import { declare, projectFile } from './declared.js';
import { git } from './git.js';
import { readInputs } from './input.js';
import type {
  ApplyOptions,
  Consents,
  DestroyOptions,
  Inspect,
  PlanOptions,
  RunOptions,
  RunResult,
  StackOptions,
} from './options.js';
import { type Proposal, proposeApply } from './propose.js';
import { proposeDestroy } from './propose-destroy.js';
import { type Occasion, run } from './run.js';
import { openSavedPlan, savePlan } from './saved-plan.js';
import { openScope, type ScopeOptions } from './scope.js';
import { type TakeTurn, withTurns } from './watch/turn.js';

/** What `apply` or `destroy` would do, one plan for each stack. Writes nothing to the cluster. */
export function plan(options: PlanOptions): Promise<readonly Plan[]> {
  return withConnections(options, async (connect) => {
    const proposed = await propose(options, connect);
    const proposals = proposed.map((proposal) => ({ ...proposal, work: withConsents(proposal.work, options) }));
    if (options.out !== undefined) await savePlan(options.out, proposals, options, await commitOf(options));
    return proposals.map(({ work }) => ({
      ...work.plan,
      warnings: [...work.plan.warnings, ...missingConsents(work, 'warning')],
    }));
  });
}

/** Plans, or opens a saved plan, and carries that out. Throws a `KplanError` if it is refused before it begins. */
export function apply(options: ApplyOptions): Promise<RunResult> {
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
    options.onPlan?.(plans, inspector(proposals));
    return { outcome: 'succeeded', plans };
  });
}

function inTurn<T>(
  options: StackOptions & RunOptions,
  body: (connect: Connect, takeTurn: TakeTurn) => Promise<T>,
): Promise<T> {
  return withConnections(options, (connect) => withTurns(options, (takeTurn) => body(connect, takeTurn)));
}

export async function propose(options: PlanOptions & ScopeOptions, connect: Connect): Promise<Proposal[]> {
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

/** Shows the plans, checks the consents, asks, and runs. */
export async function carryOut(
  proposed: readonly Proposal[],
  options: RunOptions & Consents,
  occasion: Occasion,
): Promise<RunResult> {
  const proposals = proposed.map((proposal) => ({ ...proposal, work: withConsents(proposal.work, options) }));
  const plans = proposals.map(({ work }) => work.plan);
  options.onPlan?.(plans, inspector(proposals));
  throwIfErrors(proposals.flatMap(({ work }) => missingConsents(work, 'error')));
  if (options.confirm && !(await options.confirm(plans))) return { outcome: 'declined', plans };
  const aged = occasion.aged || options.confirm !== undefined;
  return { outcome: await run(proposals, options, { ...occasion, aged }), plans };
}

function inspector(proposals: readonly Proposal[]): Inspect {
  return async (stack, resource) => {
    const proposal = proposals.find(({ work }) => work.stack.name === stack);
    const { plan: { steps = [] } = {}, tasks = {}, manifests = {} } = proposal?.work ?? {};
    const address = steps
      .map((step) => (step.resource === resource ? tasks[step.id]?.address : undefined))
      .find(Boolean);
    return proposal && address
      ? inspect(proposal.cluster, address, redactor(Object.values(manifests)))
      : { events: [], logs: [] };
  };
}

/** The commit that the input is from, with `+` after it if the working tree differs. */
export async function commitOf(options: PlanOptions): Promise<string | undefined> {
  const { paths = [], kustomize = [], host } = options;
  const [first = projectFile(options) ?? '-'] = [...paths, ...kustomize];
  const place = resolve(host.cwd, first);
  if (first === '-' || !existsSync(place)) return undefined;
  const folder = statSync(place).isDirectory() ? place : dirname(place);
  return git(folder, ['describe', '--always', '--abbrev=40', '--exclude=*', '--dirty=+'], host);
}
