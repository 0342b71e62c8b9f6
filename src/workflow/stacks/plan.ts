import { reachable } from '../../../graph/reach.js';
import { inferProject, type ProjectGraph } from '../../infer/stacks.js';
import type { Cluster } from '../../model/cluster.js';
import { type Diagnostic, isError, KplanError, problem, throwIfErrors } from '../../model/diagnostic.js';
import { handover, readOutsiders, withoutShared } from '../../plan/decide/handover.js';
import type { Choices } from '../../plan/decision.js';
import type { Planned } from '../../plan/index.js';
import { newRecord } from '../../record/format.js';
import { badRules } from '../health-rules.js';
import type { PlanningOptions } from '../options.js';
import { type Member, planRequests, request, stackInput } from '../requests.js';
import type { Declared } from './declare.js';
import { resolveIds } from './ids.js';
import { implicitNamespaces } from './implicit-namespaces.js';
import { readInputs } from './input.js';
import { asRecorded, type Stack } from './open.js';
import { droppedStacks, namesake, needsOf, unappliedPrerequisites } from './relations.js';

/** One stack's plan, and the cluster that it is for. */
export interface Proposal extends Planned {
  readonly cluster: Cluster;
  /** The context that the project file gives the stack, if any. */
  readonly context?: string;
}

/** The stacks that a command covers, with their records, and those of their project that it does not. */
export interface Scope {
  readonly declared: Declared;
  readonly stacks: readonly Stack[];
  readonly others: readonly Stack[];
}

/** What can be found wrong even when other parts of the input could not be read. */
const OF_THE_INPUT = ['unknown-kind', 'unknown-field', 'invalid-object', 'dependency-cycle'];

type Options = PlanningOptions & Pick<Choices, 'occasion'>;

/** load → infer → plan. */
export async function proposeApply(scope: Scope, options: Options): Promise<Proposal[]> {
  const inputs = await readInputs(scope.stacks, options.host);
  const stated = scope.stacks.map((stack, index) => ({ stack, resources: inputs[index]?.resources ?? [] }));
  const diagnostics = [...inputs.flatMap((input) => input.diagnostics), ...stated.flatMap(badRules)];
  if (!diagnostics.some(isError))
    return checkDeletes(await proposeFor(stated, scope, options, diagnostics), scope, options, diagnostics);

  // Nothing may be planned from incomplete input, but its other problems are worth reporting in the same breath.
  const blamed = new Set(diagnostics.filter(isError).map(({ resource }) => resource));
  const readable = stated.some(({ resources }) => resources.length > 0);
  try {
    if (readable) await proposeFor(stated, { ...scope, others: [] }, { ...options, targets: undefined }, []);
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    diagnostics.push(
      ...error.diagnostics.filter(
        ({ code, resource }) => OF_THE_INPUT.includes(code) && !(resource && blamed.has(resource)),
      ),
    );
  }
  throw new KplanError(diagnostics);
}

async function proposeFor(
  stated: readonly Member[],
  scope: Scope,
  options: Options,
  warnings: readonly Diagnostic[],
): Promise<Proposal[]> {
  const { stacks, others, declared } = scope;
  throwIfErrors(unappliedPrerequisites(stacks, others));
  const outsiders = await readOutsiders(stated, others, options.host);
  const own = stated.map((member) => withoutShared(member, outsiders));
  const added = await implicitNamespaces(own, options.createNamespace === true);
  const members = own.map(({ stack, resources }, index) => ({
    stack,
    resources: [...(added[index] ?? []), ...resources],
  }));
  const project = inferProject(members.map(stackInput));
  const ofGraphs = [...[...project.graphs.values()].flatMap((graph) => graph.diagnostics), ...project.diagnostics];
  // The planner looks for an outside dependency in the cluster, and has the last word on it.
  const diagnostics = [...warnings, ...ofGraphs.filter(({ code }) => code !== 'outside-dependency')];
  throwIfErrors(diagnostics);

  const [dropped, wider] = await Promise.all([
    droppedStacks(stacks, declared),
    others.length > 0 ? withRecorded(members, others, options) : project,
  ]);
  const targets = targetsOf(members, project, options);
  const requests = members.map((member, index) => {
    const { stack, resources } = member;
    const { record, ...move } = handover(
      { ...member, record: stack.stored?.record ?? newRecord() },
      members,
      outsiders,
    );
    const needs = needsOf(stack, wider.edges, [...stacks, ...others]);
    const uses = [...new Set([...(record.needs ?? []), ...needs].map(({ name }) => name))];
    const edges = project.edges.filter((edge) => edge.dependentStack === stack.key.name);
    return request(stack, resources, project, {
      operation: 'apply',
      implicit: new Set(added[index]?.map(({ id }) => id)),
      record: declared.project ? { ...record, project: declared.project, needs } : record,
      options: { ...options, targets, healthRules: stack.config.healthRules },
      standing: { ...move, dependsOn: stack.config.dependsOn, uses, edges },
    });
  });
  return planRequests(stacks, requests, [...diagnostics, ...dropped]);
}

/** The edges between the stacks of the run and those outside it, as they were last applied. */
async function withRecorded(
  members: readonly Member[],
  others: readonly Stack[],
  { host }: PlanningOptions,
): Promise<ProjectGraph> {
  const recorded = await Promise.all(others.map((stack) => asRecorded(stack)));
  const inputs = await readInputs(recorded, host);
  const fresh = new Set(members.flatMap(({ resources }) => resources.map(({ id }) => id)));
  const rest = recorded.map((stack, index) => ({
    stack,
    resources: inputs[index]?.resources.filter(({ id }) => !fresh.has(id)) ?? [],
  }));
  return inferProject([...members, ...rest].map(stackInput));
}

/** The targets and their prerequisites, in whichever stack those are. */
function targetsOf(
  members: readonly Member[],
  project: ProjectGraph,
  { targets, namespace }: PlanningOptions,
): string[] | undefined {
  if (!targets?.length) return undefined;
  const resources = members.flatMap((member) => member.resources);
  const ids = [...resources.map(({ id }) => id), ...members.flatMap(({ stack }) => [...(stack.owns ?? [])])];
  const edges = [...[...project.graphs.values()].flatMap((graph) => graph.edges), ...project.edges];
  return [...reachable(resolveIds(targets, ids, resources, namespace), edges, 'prerequisites')];
}

/** Refuses deletes that may come of a mistake outside the manifests. */
function checkDeletes(
  proposals: Proposal[],
  scope: Scope,
  { adopt }: Options,
  diagnostics: readonly Diagnostic[],
): Proposal[] {
  const deleting = scope.stacks.filter((_, index) =>
    proposals[index]?.work.plan.steps.some(({ action }) => action === 'delete'),
  );
  // One source that gives nothing, beside others that do, may be a renderer that failed in a pipe.
  const empty = diagnostics.filter(({ code }) => code === 'empty-source' && deleting.length > 0);
  const leaveOut = 'to prune what it held, leave it out of the input; to remove a whole stack, use `kplan destroy`';
  // Even a run that deletes nothing would make the record this project's, and the next would prune what it held.
  const displacing = scope.stacks.filter(({ owns = [] }, index) =>
    [...owns].some((id) => !proposals[index]?.work.manifests[id]),
  );
  const rename =
    'rename the stack or give it another stateNamespace; if it is the same project, set that `name` in its file, or apply once with --adopt';
  throwIfErrors([
    ...empty.map(({ message }) =>
      problem('empty-input', `${message}, so nothing is applied or pruned`, { hint: leaveOut }),
    ),
    ...(adopt ? [] : displacing.flatMap((stack) => namesake(stack, scope.declared.project, rename))),
  ]);
  return proposals;
}
