import { inspect } from '../../execute/diagnose/inspect.js';
import { redactor } from '../../kube/secrets.js';
import { throwIfErrors } from '../../model/diagnostic.js';
import type { Inspect } from '../../model/health.js';
import { missingConsents, strayConsents, withConsents } from '../consents.js';
import type { Consents, RunOptions, RunResult } from '../options.js';
import type { Proposal } from '../stacks/plan.js';
import { type RunContext, run } from './run.js';

/** Shows the plans, checks the consents, asks, and runs. */
export async function carryOut(
  proposed: readonly Proposal[],
  options: RunOptions & Consents,
  runContext: RunContext,
): Promise<RunResult> {
  const proposals = proposed.map((proposal) => ({ ...proposal, work: withConsents(proposal.work, options) }));
  const plans = proposals.map(({ work }) => work.plan);
  options.onInspector?.(inspector(proposals));
  options.onPlan?.(plans);
  const missing = proposals.flatMap(({ work }) => missingConsents(work, 'error'));
  // An id whose object has gone is no mistake: the same command may be finishing an interrupted run.
  throwIfErrors([
    ...strayConsents(plans, missing.length > 0 ? options.allowDataLoss : options.doubtfulIds),
    ...missing,
  ]);
  if (options.confirm && !(await options.confirm(plans))) return { outcome: 'declined', plans };
  const aged = runContext.aged || options.confirm !== undefined;
  return { outcome: await run(proposals, options, { ...runContext, aged }), plans };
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
