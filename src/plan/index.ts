import pMap from 'p-map';
import { compareText, groupBy } from '../base/collections.js';
import type { JsonObject } from '../base/json.js';
import { type Diagnostic, throwIfErrors } from '../model/diagnostic.js';
import type { Work } from '../model/work.js';
import { byOwner } from './decide/adoption.js';
import { withHeirs } from './decide/removals.js';
import { reportMountedClaims } from './decide/replace.js';
import { type Draft, draft } from './decide/stack.js';
import { warnOfLooseReferences } from './decide/waits.js';
import { type Decision, type PlanInput, stepId } from './decision.js';
import { guardDeletes } from './guards/deletes.js';
import { checkRights } from './guards/rights.js';
import { intendedEdges, intendedEntries } from './next-record.js';
import { sightingOf } from './observe/preconditions.js';
import { schedule } from './order/schedule.js';
import { prepare, type Report } from './planning.js';

export interface Planned {
  readonly work: Work;
  /** The objects as the plan saw them, by resource id, for a run that follows at once. */
  readonly live: ReadonlyMap<string, JsonObject>;
}

/**
 * Compares each stack's input with its cluster and its record, and gives a plan for each, in the same order.
 * Writes nothing. Throws all the problems that it finds.
 */
export async function planStacks(inputs: readonly PlanInput[]): Promise<Planned[]> {
  const diagnostics: Diagnostic[] = [];
  const report: Report = (stack, diagnostic) => void diagnostics.push({ ...diagnostic, stack });
  const clusters = [...groupBy(inputs, ({ cluster }) => cluster.server).values()];
  const found = (await Promise.all(clusters.map((group) => draftAll(group, report)))).flat();
  const drafts = inputs.flatMap(({ stack }) => found.filter(({ planning }) => planning.stack === stack));
  const placed = byOwner(diagnostics.sort(byPlace)).map((one) =>
    inputs.length > 1 ? one : { ...one, stack: undefined },
  );
  throwIfErrors(placed);

  const settled = drafts.map((one) => {
    const entries = intendedEntries(one.decisions, one.examined, one.planning);
    return { ...one, entries, teardown: intendedEdges(entries, one.planning) };
  });
  const orders = schedule(settled);
  return settled.map(({ planning, decisions, entries, teardown, memory }, index) => {
    const { cluster, stack, operation, record, recordVersion, resources, options } = planning;
    const { steps = [], barriers = [] } = orders[index] ?? {};
    const warnings = placed.filter((one) => (one.stack ?? stack.name) === stack.name);
    const work: Work = {
      plan: {
        stack: stack.name,
        operation,
        context: cluster.context,
        server: cluster.server,
        steps,
        barriers,
        warnings,
      },
      stack,
      tasks: Object.fromEntries(decisions.flatMap((one) => (one.task ? [[stepId(one), one.task]] : []))),
      manifests: Object.fromEntries(resources.map(({ id, manifest }) => [id, manifest])),
      partial: options.targets !== undefined,
      consents: decisions.flatMap(({ consents = [] }) => consents),
      sightings: decisions.filter(isCovered).map((decision) => sightingOf(decision, record.salt)),
      recordVersion,
      intent: { ...record, ...memory, entries, edges: teardown },
    };
    return { work, live: new Map(decisions.flatMap(({ resource, live }) => (live ? [[resource, live]] : []))) };
  });
}

async function draftAll(inputs: readonly PlanInput[], report: Report): Promise<Draft[]> {
  const drafts = await pMap(prepare(inputs, report), draft, { concurrency: 8 });
  const guarded = await guardDeletes(withHeirs(drafts));
  const everyone = new Map(
    guarded.flatMap(({ decisions }) => decisions.toReversed().map((one) => [one.resource, one])),
  );
  const check = async ({ decisions, namespaces, planning }: Draft): Promise<void> => {
    reportMountedClaims(everyone, planning);
    await Promise.all([
      checkRights(decisions, namespaces, planning),
      warnOfLooseReferences(everyone, namespaces, planning),
    ]);
  };
  await pMap(guarded, check, { concurrency: 8 });
  return guarded;
}

/** An awaited object may change as it likes, and so may a hook that is not due. */
function isCovered({ action, task, live, notes }: Decision): boolean {
  return action !== 'await' && (task !== undefined || notes.length > 0 || live?.kind === 'Job');
}

function byPlace(a: Diagnostic, b: Diagnostic): number {
  const files = compareText(a.source?.file ?? '', b.source?.file ?? '');
  return files || (a.source?.line ?? 0) - (b.source?.line ?? 0) || compareText(a.resource ?? '', b.resource ?? '');
}
