import { assessHealth, checkRule } from '../health/index.js';
import { inferGraph } from '../infer/index.js';
import { unlessForbidden } from '../model/api-error.js';
import { type Cluster, namespaceAddress } from '../model/cluster.js';
import { type Diagnostic, isError, KplanError, problem, throwIfErrors, warning } from '../model/diagnostic.js';
import { nearest } from '../model/nearest.js';
import { marksOf, stampedByUs } from '../model/ownership.js';
import type { StackKey, StackRecord } from '../model/record.js';
import type { Resource } from '../model/resource.js';
import type { PlanInput, PlanOptions } from '../plan/decision.js';
import { type Planned, planStack } from '../plan/index.js';
import { namespaceResource, namespaceStates } from '../plan/namespaces.js';
import { newRecord } from '../record/format.js';
import { currentRevision } from '../record/history.js';
import { type Documents, emptyInput, resolveIds } from './input.js';
import type { PlanningOptions } from './options.js';
import { documentsOf, identifyIn, lookElsewhere, openRecord } from './stack.js';

/** One stack's plan, and the cluster that it is for. */
export interface Proposal extends Planned {
  readonly cluster: Cluster;
}

/** What the server can find wrong with an object even when other parts of the input could not be read. */
const ABOUT_ONE_OBJECT = ['unknown-kind', 'unknown-field', 'invalid-object'];

/** load → infer → plan, for one stack. */
export async function proposeApply(
  cluster: Cluster,
  stack: StackKey,
  input: Documents,
  options: PlanningOptions & Pick<PlanOptions, 'healthRules' | 'occasion'>,
): Promise<Proposal> {
  const namespace = options.namespace ?? cluster.namespace;
  const stored = await openRecord(cluster, stack);
  const record = stored?.record ?? newRecord();
  const { resources: stated, diagnostics: ofIdentity } = identifyIn(
    await cluster.discover(),
    input.documents,
    namespace,
  );
  const found = [...input.diagnostics, ...ofIdentity, ...stated.flatMap(checkRules)];
  if (stated.length === 0)
    throw new KplanError(found.some(isError) ? found : [...found, emptyInput(options.paths ?? [])]);
  const added = await implicitNamespaces(cluster, stack, stated, record, options.createNamespace === true);
  const resources = [...added, ...stated];
  const graph = inferGraph(resources);
  // The planner looks for an outside dependency in the cluster, and has the last word on it.
  const diagnostics = [...found, ...graph.diagnostics.filter(({ code }) => code !== 'outside-dependency')];
  if (graph.diagnostics.some(isError)) throwIfErrors(diagnostics);

  const broken = diagnostics.some(isError);
  const ids = [...resources.map(({ id }) => id), ...record.entries.map(({ id }) => id)];
  const targets =
    options.targets?.length && !broken ? resolveIds(options.targets, new Set(ids), resources, namespace) : undefined;
  const implicit = new Set(added.map(({ id }) => id));
  const request = { cluster, stack, resources, graph, implicit, record, recordVersion: stored?.version };
  try {
    const planned = await plan({ ...request, operation: 'apply', options: { ...options, targets } }, diagnostics);
    if (!broken) return { ...planned, cluster };
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    diagnostics.push(...error.diagnostics.filter(({ code }) => !broken || ABOUT_ONE_OBJECT.includes(code)));
  }
  throw new KplanError(diagnostics);
}

/** A plan with nothing desired. The input last applied is read from the record, for its destroy hooks. */
export async function proposeDestroy(cluster: Cluster, stack: StackKey, options: PlanningOptions): Promise<Proposal> {
  const stored = await openRecord(cluster, stack);
  const record = stored?.record ?? (await recordOfBareHome(cluster, stack));
  const revision = currentRevision(record.revisions);
  const documents = revision ? await documentsOf(cluster, stack, revision) : [];
  const { resources } = identifyIn(await cluster.discover(), documents, stack.namespace);
  const ids = record.entries.map(({ id }) => id);
  const targets = options.targets?.length ? resolveIds(options.targets, ids, resources, options.namespace) : undefined;
  const warnings = stored || ids.length > 0 ? [] : [await noSuchStack(cluster, stack)];
  const graph = inferGraph(resources.filter(({ intent }) => intent.hook));
  const request = {
    cluster,
    stack,
    resources,
    graph,
    implicit: new Set<string>(),
    record,
    recordVersion: stored?.version,
  };
  return { ...(await plan({ ...request, operation: 'destroy', options: { targets } }, warnings)), cluster };
}

async function plan(input: Omit<PlanInput, 'assess'>, earlier: readonly Diagnostic[]): Promise<Planned> {
  const { work, live } = await planStack({ ...input, assess: (object, rule) => assessHealth(object, { rule }) });
  return { live, work: { ...work, plan: { ...work.plan, warnings: [...earlier, ...work.plan.warnings] } } };
}

function checkRules({ id, intent, locate }: Resource): Diagnostic[] {
  const rules = { 'kplan.dev/ready-when': intent.readyWhen, 'kplan.dev/failed-when': intent.failedWhen };
  return Object.entries(rules).flatMap(([key, expression]) => {
    const fault = expression === undefined ? undefined : checkRule(expression);
    if (!fault) return [];
    const place = { resource: id, source: locate(['metadata', 'annotations', key]) };
    return problem('bad-health-rule', `${key}: ${fault}`, {
      ...place,
      hint: 'docs/health.md shows how to write a rule',
    });
  });
}

/** The missing Namespaces, if asked for, and those added that way before, for as long as anything is in them. */
async function implicitNamespaces(
  cluster: Cluster,
  stack: StackKey,
  resources: readonly Resource[],
  record: StackRecord,
  create: boolean,
): Promise<Resource[]> {
  const users = new Map([
    [stack.namespace, resources[0]],
    ...resources.toReversed().map((one) => [one.ref.namespace, one] as const),
  ]);
  for (const { id, ref } of resources) if (id === `Namespace/${ref.name}`) users.delete(ref.name);
  const names = [...users.keys()].filter((name) => name !== undefined).sort();
  const earlier = new Set(record.entries.filter(({ implicit }) => implicit).map(({ id }) => id));
  const states = await namespaceStates(cluster, create ? names : []);
  const bare = create && record.entries.length === 0 && (await recordOfBareHome(cluster, stack)).entries.length > 0;
  return names.flatMap((name) => {
    const source = users.get(name)?.source;
    const wanted =
      earlier.has(`Namespace/${name}`) ||
      (states.get(name) ?? 'present') !== 'present' ||
      (bare && name === stack.namespace);
    return wanted && source ? namespaceResource(name, source) : [];
  });
}

/** A run killed just after it made the Namespace of its record leaves that Namespace and no record. */
async function recordOfBareHome(cluster: Cluster, stack: StackKey): Promise<StackRecord> {
  const home = await unlessForbidden(cluster.get(namespaceAddress(stack.namespace)), undefined);
  const entry = { id: `Namespace/${stack.namespace}`, apiVersion: 'v1', pending: true };
  return { ...newRecord(), entries: home && stampedByUs(home, marksOf(stack)) ? [entry] : [] };
}

async function noSuchStack(cluster: Cluster, stack: StackKey): Promise<Diagnostic> {
  const guess = nearest(stack.name, await lookElsewhere(cluster, stack));
  return warning(
    'no-such-stack',
    `there is no stack ${stack.name} in namespace ${stack.namespace}, so there is nothing to destroy`,
    {
      hint: guess ? `did you mean --stack ${guess}?` : '`kplan status` lists the stacks',
    },
  );
}
