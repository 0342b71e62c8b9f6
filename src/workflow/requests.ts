import { assessHealth } from '../health/index.js';
import type { ProjectGraph, StackInput } from '../infer/stacks.js';
import type { Inference } from '../model/dependency.js';
import { type Diagnostic, KplanError } from '../model/diagnostic.js';
import type { Resource } from '../model/resource.js';
import type { PlanInput } from '../plan/decision.js';
import { planStacks } from '../plan/index.js';
import type { Stack } from './stacks/open.js';
import type { Proposal } from './stacks/plan.js';

export type Member = { readonly stack: Stack; readonly resources: readonly Resource[] };

export function stackInput({ stack: { config, cluster }, resources }: Member): StackInput {
  return { ...config, place: cluster.server, resources };
}

type Particulars = Pick<PlanInput, 'operation' | 'implicit' | 'record' | 'options' | 'standing'>;

export function request(
  { cluster, key, stored }: Stack,
  resources: readonly Resource[],
  project: ProjectGraph,
  particulars: Particulars,
): PlanInput {
  const graph = project.graphs.get(key.name) as Inference;
  const assess: PlanInput['assess'] = (object, rule) => assessHealth(object, { rule });
  return { ...particulars, cluster, stack: key, resources, graph, recordVersion: stored?.version, assess };
}

/** The warnings from before planning go with the first plan. */
export async function planRequests(
  stacks: readonly Stack[],
  requests: readonly PlanInput[],
  earlier: readonly Diagnostic[],
): Promise<Proposal[]> {
  const planned = await planStacks(requests).catch((error: unknown) => {
    throw error instanceof KplanError ? new KplanError([...earlier, ...error.diagnostics]) : error;
  });
  return planned.map(({ work, live }, index) => {
    const { cluster, config } = stacks[index] as Stack;
    const warnings = [...(index === 0 ? earlier : []), ...work.plan.warnings];
    return { cluster, context: config.context, live, work: { ...work, plan: { ...work.plan, warnings } } };
  });
}
