import { reachable } from '../../graph/reach.js';
import { assessHealth, checkRule } from '../health/index.js';
import { inferProject, type ProjectGraph, type StackInput } from '../infer/stacks.js';
import type { Cluster } from '../model/cluster.js';
import type { Graph } from '../model/dependency.js';
import { type Diagnostic, isError, KplanError, problem, type Source, throwIfErrors } from '../model/diagnostic.js';
import type { HealthRule } from '../model/health.js';
import type { Resource } from '../model/resource.js';
import type { PlanInput, PlanOptions } from '../plan/decision.js';
import { type Planned, planStacks } from '../plan/index.js';
import { newRecord } from '../record/format.js';
import type { Declared } from './declared.js';
import { handovers } from './handover.js';
import { resolveIds } from './ids.js';
import { hasBareHome, implicitNamespaces } from './implicit-namespaces.js';
import { readInputs } from './input.js';
import type { PlanningOptions } from './options.js';
import { droppedStacks, namesake, needsOf, stillNeeded, unappliedPrerequisites } from './relations.js';
import { asRecorded, noSuchStack, type Stack } from './stack.js';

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

/** What the server can find wrong with an object even when other parts of the input could not be read. */
const ABOUT_ONE_OBJECT = ['unknown-kind', 'unknown-field', 'invalid-object'];

/** load → infer → plan. */
export async function proposeApply(
  scope: Scope,
  options: PlanningOptions & Pick<PlanOptions, 'occasion'>,
): Promise<Proposal[]> {
  const { stacks, others, declared } = scope;
  const inputs = await readInputs(stacks, options.host);
  const stated = stacks.map((stack, index) => ({ stack, resources: inputs[index]?.resources ?? [] }));
  const diagnostics = [...inputs.flatMap((input) => input.diagnostics), ...stated.flatMap(badRules)];
  if (stated.every(({ resources }) => resources.length === 0)) throwIfErrors(diagnostics);
  const added = await implicitNamespaces(stated, options.createNamespace === true);
  const members = stated.map(({ stack, resources }, index) => ({
    stack,
    resources: [...(added[index] ?? []), ...resources],
    record: stack.stored?.record ?? newRecord(),
  }));
  const project = inferProject(members.map(stackInput));
  const ofGraphs = [...[...project.graphs.values()].flatMap((graph) => graph.diagnostics), ...project.diagnostics];
  // The planner looks for an outside dependency in the cluster, and has the last word on it.
  diagnostics.push(...ofGraphs.filter(({ code }) => code !== 'outside-dependency'));
  if (ofGraphs.some(isError)) throwIfErrors(diagnostics);

  const broken = diagnostics.some(isError);
  const [moves, dropped, wider] = await Promise.all([
    handovers(members, broken ? [] : others, options.host),
    droppedStacks(stacks, declared),
    others.length > 0 ? withRecorded(members, others, options) : project,
  ]);
  const foreign = members.flatMap(({ stack, resources }) =>
    options.adopt
      ? []
      : namesake(
          stack,
          resources.map(({ id }) => id),
          declared.project,
        ),
  );
  throwIfErrors([...(broken ? [] : [...foreign, ...unappliedPrerequisites(stacks, others)])]);
  const targets = broken ? undefined : targetsOf(members, project, options);
  const requests = members.map(({ stack, resources }, index) => {
    const { record = newRecord(), ...move } = moves[index] as (typeof moves)[number];
    const membership = declared.project
      ? { project: declared.project, needs: needsOf(stack, wider.edges, [...stacks, ...others]) }
      : {};
    return request(stack, resources, project, {
      operation: 'apply',
      implicit: new Set(added[index]?.map(({ id }) => id)),
      record: { ...record, ...membership },
      options: { ...options, targets, healthRules: stack.config.healthRules },
      standing: {
        ...move,
        dependsOn: stack.config.dependsOn,
        edges: project.edges.filter((edge) => edge.dependentStack === stack.key.name),
      },
    });
  });
  try {
    const proposals = await plan(stacks, requests, [...diagnostics, ...dropped]);
    if (!broken) return refuseBlindPrunes(proposals, diagnostics);
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    const blamed = new Set(diagnostics.filter(isError).map(({ resource }) => resource));
    const isNews = ({ code, resource }: Diagnostic): boolean =>
      ABOUT_ONE_OBJECT.includes(code) && !blamed.has(resource);
    diagnostics.push(...error.diagnostics.filter((one) => !broken || isNews(one)));
  }
  throw new KplanError(diagnostics);
}

/** A plan with nothing desired. The input last applied is read from the record, for its hooks and its edges. */
export async function proposeDestroy({ stacks, others }: Scope, options: PlanningOptions): Promise<Proposal[]> {
  const inputs = await readInputs(await Promise.all(stacks.map((stack) => asRecorded(stack))), options.host);
  const members = await Promise.all(
    stacks.map(async (stack, index) => {
      const home = { id: `Namespace/${stack.key.namespace}`, apiVersion: 'v1', pending: true };
      const record = stack.stored?.record ?? { ...newRecord(), entries: (await hasBareHome(stack)) ? [home] : [] };
      // Alone, a stack has its order in its record, and only its hooks need a graph.
      const resources = inputs[index]?.resources ?? [];
      return {
        stack,
        record,
        resources,
        related: stacks.length > 1 ? resources : resources.filter(({ intent }) => intent.hook),
      };
    }),
  );
  const project = inferProject(members.map(({ stack, related }) => stackInput({ stack, resources: related })));
  const ids = members.flatMap(({ record }) => record.entries.map(({ id }) => id));
  const typed = options.targets?.length
    ? resolveIds(
        options.targets,
        ids,
        members.flatMap(({ resources }) => resources),
        options.namespace,
      )
    : undefined;
  const flipped = project.teardown.map(({ dependent, prerequisite }) => ({ dependent, prerequisite }));
  const targets = typed && [...reachable(typed, flipped, 'dependents')];
  throwIfErrors(targets ? [] : await stillNeeded(stacks, others));
  const absent = await Promise.all(
    members
      .filter(({ stack, record }) => !stack.stored && record.entries.length === 0)
      .map(({ stack }) => noSuchStack(stack)),
  );
  const requests = members.map(({ stack, resources, record }) => {
    const edges = project.teardown.filter((edge) => edge.dependentStack === stack.key.name);
    const standing = { dependsOn: stack.config.dependsOn, edges, reserved: new Map(), givers: new Set<string>() };
    return request(stack, resources, project, {
      operation: 'destroy',
      implicit: new Set(),
      record,
      options: { targets },
      standing,
    });
  });
  return plan(stacks, requests, absent);
}

type Member = { readonly stack: Stack; readonly resources: readonly Resource[] };

function stackInput({ stack: { config, cluster }, resources }: Member): StackInput {
  return { ...config, place: cluster.server, resources };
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

type Particulars = Pick<PlanInput, 'operation' | 'implicit' | 'record' | 'options' | 'standing'>;

function request(
  { cluster, key, stored }: Stack,
  resources: readonly Resource[],
  project: ProjectGraph,
  particulars: Particulars,
): PlanInput {
  const graph = project.graphs.get(key.name) as Graph;
  const assess: PlanInput['assess'] = (object, rule) => assessHealth(object, { rule });
  return { ...particulars, cluster, stack: key, resources, graph, recordVersion: stored?.version, assess };
}

/** The warnings from before planning go with the first plan. */
async function plan(
  stacks: readonly Stack[],
  requests: readonly PlanInput[],
  earlier: readonly Diagnostic[],
): Promise<Proposal[]> {
  return (await planStacks(requests)).map(({ work, live }, index) => {
    const { cluster, config } = stacks[index] as Stack;
    const warnings = [...(index === 0 ? earlier : []), ...work.plan.warnings];
    return { cluster, context: config.context, live, work: { ...work, plan: { ...work.plan, warnings } } };
  });
}

/** One source that gives nothing, beside others that do, may be a renderer that failed in a pipe. */
function refuseBlindPrunes(proposals: Proposal[], diagnostics: readonly Diagnostic[]): Proposal[] {
  const empty = diagnostics.filter(({ code }) => code === 'empty-source');
  if (empty.length === 0 || !proposals.some(({ work }) => work.plan.steps.some(({ action }) => action === 'delete')))
    return proposals;
  const hint = 'to prune what it held, leave it out of the input; to remove a whole stack, use `kplan destroy`';
  throw new KplanError(
    empty.map(({ message }) => problem('empty-input', `${message}, so nothing is applied or pruned`, { hint })),
  );
}

function badRules({ stack, resources }: Member): Diagnostic[] {
  const check = (rule: HealthRule, place: (key: string) => { source: Source; resource?: string }): Diagnostic[] =>
    Object.entries({ 'ready-when': rule.readyWhen, 'failed-when': rule.failedWhen }).flatMap(([key, expression]) => {
      const fault = expression === undefined ? undefined : checkRule(expression);
      return fault
        ? problem('bad-health-rule', `${key}: ${fault}`, {
            ...place(key),
            hint: 'docs/health.md shows how to write a rule',
          })
        : [];
    });
  return [
    ...Object.values(stack.config.healthRules).flatMap((rule) => check(rule, () => ({ source: rule.source }))),
    ...resources.flatMap(({ id, intent, locate }) =>
      check(intent, (key) => ({ resource: id, source: locate(['metadata', 'annotations', `kplan.dev/${key}`]) })),
    ),
  ];
}
