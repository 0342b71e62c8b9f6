import pMap from 'p-map';
import { type Diagnostic, problem, throwIfErrors } from '../model/diagnostic.js';
import { compareText, parseId } from '../model/id.js';
import type { JsonObject } from '../model/json.js';
import { marksOf } from '../model/ownership.js';
import type { Resource } from '../model/resource.js';
import { redactor } from '../model/secrets.js';
import type { Work } from '../model/work.js';
import { type Decision, type PlanInput, type Planning, stepId } from './decision.js';
import { alreadyUnhealthy, decideDesired } from './desired.js';
import { sightingOf } from './freshness.js';
import { guardDeletes } from './guard-deletes.js';
import { duePhases, hookMemory, occasionOf } from './hooks.js';
import { intendedEdges, intendedEntries } from './intent.js';
import { withKnownKinds } from './kinds.js';
import { leftFields as findLeftFields } from './leave.js';
import { withoutRepeats } from './list-keys.js';
import { type NamespaceState, namespaceStates } from './namespaces.js';
import { decideRemovals } from './removals.js';
import { warnOfStaleValues } from './restart.js';
import { checkRights } from './rights.js';
import { schedule } from './schedule.js';
import { select } from './selection.js';
import { survey } from './subject.js';
import { awaitOutside, waitsOf, warnOfLooseReferences } from './waits.js';

export interface Planned {
  readonly work: Work;
  /** The objects as the plan saw them, by resource id, for a run that follows at once. */
  readonly live: ReadonlyMap<string, JsonObject>;
}

/** Compares the input with the cluster and the record. Writes nothing. Throws all the problems that it finds. */
export async function planStack(input: PlanInput): Promise<Planned> {
  const diagnostics: Diagnostic[] = [];
  const planning = prepare(input, (diagnostic) => diagnostics.push(diagnostic));
  const { cluster, stack, record, operation, options } = planning;
  const discovery = await cluster.discover();
  const selection = select(planning);
  const resources = withKnownKinds(selection.resources, discovery, planning);
  const used = [...resources.map(({ ref }) => ref), ...selection.leftovers.map(({ id }) => parseId(id))];
  const namespaces = await namespaceStates(cluster, [
    stack.namespace,
    ...used.flatMap(({ namespace }) => namespace ?? []),
  ]);
  reportMissingNamespaces(resources, namespaces, planning);

  const { subjects, observed } = await survey(resources, selection.leftovers, namespaces, planning);
  const memory = hookMemory(planning);
  const occasion = occasionOf(subjects, planning);
  const due = duePhases(
    resources.filter(({ intent }) => intent.hook),
    memory,
    occasion,
    planning,
  );
  const leftFields = findLeftFields(planning);
  const desired = await decideDesired({ subjects, namespaces, due, leftFields }, planning);
  const byResource = new Map(desired.toReversed().map((decision) => [decision.resource, decision]));
  const waitFor = waitsOf(planning);
  const awaited = await pMap(selection.outside, (node) => awaitOutside(node, waitFor(node.id), planning), {
    concurrency: 8,
  });
  const unwanted = selection.leftovers.filter(({ id }) => !byResource.has(id));
  const removals = await pMap(decideRemovals(unwanted, observed, discovery, planning), async (removal) => ({
    ...removal,
    leave: await leftFields(removal.live ?? {}),
  }));
  const decisions = await guardDeletes([...desired, ...awaited.flatMap((one) => one ?? []), ...removals], planning);

  await Promise.all([
    checkRights(decisions, namespaces, planning),
    warnOfLooseReferences(byResource, namespaces, planning),
  ]);
  warnOfStaleValues(byResource, planning);
  const unhealthy = alreadyUnhealthy(byResource, planning);
  diagnostics.sort(byPlace);
  throwIfErrors(diagnostics);

  const examined = new Set([...resources, ...selection.leftovers].map(({ id }) => id));
  const entries = intendedEntries(decisions, examined, planning);
  const edges = intendedEdges(entries, planning);
  const partial = options.targets !== undefined;
  const installed = record.installed || occasion !== 'install';
  const { context, server } = cluster;
  const work: Work = {
    plan: {
      stack: stack.name,
      operation,
      context,
      server,
      ...schedule(decisions, edges, unhealthy, planning),
      warnings: diagnostics,
    },
    stack,
    tasks: Object.fromEntries(
      decisions.flatMap((decision) => (decision.task ? [[stepId(decision), decision.task]] : [])),
    ),
    manifests: Object.fromEntries(planning.resources.map(({ id, manifest }) => [id, manifest])),
    partial,
    consents: decisions.flatMap(({ consents = [] }) => consents),
    sightings: decisions.filter(isCovered).map((decision) => sightingOf(decision, record.salt)),
    recordVersion: input.recordVersion,
    intent: { ...record, installed, hooks: memory, entries, edges },
  };
  return { work, live: new Map(decisions.flatMap(({ resource, live }) => (live ? [[resource, live]] : []))) };
}

function prepare(input: PlanInput, report: Planning['report']): Planning {
  const resources = input.resources.map((resource) => withoutRepeats(resource, report));
  return {
    ...input,
    resources,
    report,
    marks: marksOf(input.stack),
    byId: new Map(resources.map((resource) => [resource.id, resource])),
    entries: new Map(input.record.entries.map((entry) => [entry.id, entry])),
    redact: redactor(resources.map(({ manifest }) => manifest)),
  };
}

function reportMissingNamespaces(
  resources: readonly Resource[],
  states: ReadonlyMap<string, NamespaceState>,
  planning: Planning,
): void {
  const { stack, byId, operation, report } = planning;
  for (const [name, state] of operation === 'apply' ? states : []) {
    if (state === 'present' || byId.has(`Namespace/${name}`)) continue;
    const user = resources.find(({ ref, intent }) => ref.namespace === name && intent.mode !== 'await');
    if (!user && name !== stack.namespace) continue;
    const subject = user ? `namespace ${name}` : `namespace ${name}, which is to hold the stack's record,`;
    const hint =
      state === 'absent' ? 'add it to the input, or pass --create-namespace' : 'wait until it is gone, and run again';
    const message = `${subject} ${state === 'absent' ? 'does not exist' : 'is being deleted'}`;
    report(problem('missing-namespace', message, { resource: user?.id, source: user?.source, hint }));
  }
}

/** An awaited object may change as it likes, and so may a hook that is not due. */
function isCovered({ action, task, notes }: Decision): boolean {
  return action !== 'await' && (task !== undefined || notes.length > 0);
}

function byPlace(a: Diagnostic, b: Diagnostic): number {
  const files = compareText(a.source?.file ?? '', b.source?.file ?? '');
  return files || (a.source?.line ?? 0) - (b.source?.line ?? 0) || compareText(a.resource ?? '', b.resource ?? '');
}
