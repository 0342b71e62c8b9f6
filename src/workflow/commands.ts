import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { inspect } from '../execute/evidence.js';
import { isError, KplanError, throwIfErrors } from '../model/diagnostic.js';
import type { Plan } from '../model/plan.js';
import { redactor } from '../model/secrets.js';
import { breakLock, lockAddress } from '../record/lock.js';
import { type Connect, explained, withConnections } from './connections.js';
import { missingConsents, withConsents } from './consents.js';
import { git } from './git.js';
import { readInput } from './input.js';
import type { ApplyOptions, Consents, DestroyOptions, Inspect, PlanOptions, RunOptions, RunResult } from './options.js';
import { type Proposal, proposeApply, proposeDestroy } from './propose.js';
import { awaitTurn, type Occasion, run } from './run.js';
import { openSavedPlan, savePlan } from './saved-plan.js';
import { stackKey, stackName } from './stack.js';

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
  return withConnections(options, async (connect) => {
    if (options.plan !== undefined) {
      const { proposals, commit } = await openSavedPlan(options.plan, options, connect);
      return carryOut(proposals, options, { host, commit, aged: true });
    }
    const [proposals, commit] = await Promise.all([propose(options, connect), commitOf(options)]);
    return carryOut(proposals, options, { host, commit, aged: false });
  });
}

/** Deletes all that a stack owns, in reverse order, from its record alone. */
export function destroy(options: DestroyOptions): Promise<RunResult> {
  return withConnections(options, async (connect) => {
    const proposals = await propose({ ...options, destroy: true }, connect);
    const isAbsent = ({ work }: Proposal): boolean => !work.recordVersion && work.plan.steps.length === 0;
    if (!proposals.every(isAbsent)) return carryOut(proposals, options, { host: options.host, aged: false });
    // A destroy that was killed at its very end leaves only its lock.
    for (const { cluster, work } of proposals) {
      await awaitTurn(cluster, work.stack, options);
      await breakLock(cluster, lockAddress(work.stack), 'if expired');
    }
    const plans = proposals.map(({ work }) => work.plan);
    options.onPlan?.(plans);
    return { outcome: 'succeeded', plans };
  });
}

async function propose(options: PlanOptions & RunOptions, connect: Connect): Promise<Proposal[]> {
  const [named, connected, read] = await Promise.allSettled([
    stackName(options),
    connect(),
    options.destroy ? undefined : readInput(options),
  ]);
  if (read.status === 'rejected') throw read.reason;
  const input = read.value;
  if (input?.documents.length === 0) throwIfErrors(input.diagnostics);
  if (named.status === 'rejected' || connected.status === 'rejected') {
    const errors = [named, connected].flatMap((result) =>
      result.status === 'rejected' ? [explained(result.reason)] : [],
    );
    const diagnostics = errors.flatMap((error) => (error instanceof KplanError ? error.diagnostics : raise(error)));
    throw new KplanError([...(input?.diagnostics.filter(isError) ?? []), ...diagnostics]);
  }
  const cluster = connected.value;
  const stack = stackKey(named.value, options, cluster);
  // A plan made while another run is changing the stack would be stale by its turn.
  if (options.lockTimeoutMs) await awaitTurn(cluster, stack, options);
  return [input ? await proposeApply(cluster, stack, input, options) : await proposeDestroy(cluster, stack, options)];
}

/** Shows the plans, checks the consents, asks, and runs. */
export async function carryOut(
  proposed: readonly Proposal[],
  options: RunOptions & Consents,
  occasion: Occasion,
): Promise<RunResult> {
  const proposals = proposed.map((proposal) => ({ ...proposal, work: withConsents(proposal.work, options) }));
  const plans = proposals.map(({ work }) => work.plan);
  options.onPlan?.(plans);
  throwIfErrors(proposals.flatMap(({ work }) => missingConsents(work, 'error')));
  const askedAt = Date.now();
  if (options.confirm && !(await options.confirm(plans, inspector(proposals)))) return { outcome: 'declined', plans };
  const aged = occasion.aged || Date.now() - askedAt > MOMENT_MS;
  return { outcome: await run(proposals, options, { ...occasion, aged }), plans };
}

/** No person answers this fast, and a plan this young is as fresh as its check would be. */
const MOMENT_MS = 20;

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
async function commitOf({ paths = [], host }: PlanOptions): Promise<string | undefined> {
  const place = resolve(host.cwd, paths[0] ?? '.');
  if (paths[0] === '-' || !existsSync(place)) return undefined;
  const folder = statSync(place).isDirectory() ? place : dirname(place);
  return git(folder, ['describe', '--always', '--abbrev=40', '--exclude=*', '--dirty=+'], host);
}

function raise(error: unknown): never {
  throw error;
}
