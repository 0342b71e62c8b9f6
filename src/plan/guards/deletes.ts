import pMap from 'p-map';
import { isObject, textAt } from '../../base/json.js';
import { dependentsAmong } from '../../kube/containment.js';
import { uidOf } from '../../kube/objects.js';
import { stackCommand } from '../../model/command-line.js';
import { problem } from '../../model/diagnostic.js';
import type { Consent, Task } from '../../model/work.js';
import { type Decision, type Draft, forgotten, mapDecisions, untouched } from '../decision.js';
import { nextRecordOf } from '../next-record.js';
import type { Planning } from '../planning.js';
import { byproductOf } from './contents.js';
import type { Candidate, GateContext, Objection, Verdict } from './gate.js';
import { judgeDelete } from './gate.js';
import type { DeleteImpact, DeleteSet } from './impact.js';
import { NO_IMPACT } from './impact.js';
import { sharersOf } from './shared-crds.js';
import type { Survey } from './survey.js';
import { rolloutsOf } from './users.js';

/** The UID of the object that a task deletes together with its dependents. */
export function uidDeletedBy(task: Task | undefined): string | undefined {
  if (task?.type === 'delete' || task?.type === 'delete-stuck-pod') return task.uid;
  return task?.type === 'write' && task.replaces?.propagation !== 'Orphan' ? task.replaces?.uid : undefined;
}

/** What the gate must know of all the steps of a run on one cluster. */
export function deleteSetOf(
  steps: readonly (Pick<Decision, 'task' | 'live'> & Partial<Pick<Decision, 'notes'>>)[],
): Pick<DeleteSet, 'kept' | 'dependents' | 'isByproduct'> & { readonly deleted: Set<string | undefined> } {
  const deleted = steps.map(({ task, live }) => uidDeletedBy(task) && live).filter(isObject);
  const isKept = ({ task, notes = [] }: (typeof steps)[number]): boolean =>
    (task?.type === 'forget' && task.uid !== undefined) || notes.some(({ cause }) => cause === 'left-alone');
  return {
    deleted: new Set(deleted.map(uidOf)),
    kept: new Set(steps.filter(isKept).flatMap(({ live }) => uidOf(live) ?? [])),
    dependents: dependentsAmong(steps.map(({ live }) => live).filter(isObject)),
    isByproduct: byproductOf(deleted),
  };
}

/** By UID, the id of each live object that the input of one of these stacks holds. */
export function wantedBy(drafts: readonly Draft[]): GateContext['wanted'] {
  return new Map(
    drafts.flatMap(({ decisions, planning: { byId, settings } }) =>
      decisions.flatMap(({ resource, action, live }): [string | undefined, string][] =>
        live && settings.operation === 'apply' && byId.has(resource) && action !== 'delete'
          ? [[uidOf(live), resource]]
          : [],
      ),
    ),
  );
}

/**
 * Passes each delete of these stacks, which share a cluster, through the gate. Stops those that must not be, and adds
 * to the rest what they take along and the consent that this needs.
 */
export async function guardDeletes(
  drafts: readonly Draft[],
  wanted: GateContext['wanted'],
  survey: Survey,
): Promise<readonly Draft[]> {
  const deletes = drafts.flatMap(({ decisions, planning }) =>
    // A create follows a delete that someone else has begun.
    decisions.flatMap((decision) =>
      uidDeletedBy(decision.task) && decision.action !== 'create' ? { decision, planning } : [],
    ),
  );
  if (!deletes[0]) return drafts;
  const { cluster, settings } = deletes[0].planning;
  const { operation, targets } = settings;
  const inRun = drafts.map((draft) => ({
    key: draft.planning.key,
    record: nextRecordOf(draft),
    steps: draft.decisions,
  }));
  const context: GateContext = {
    ...deleteSetOf(drafts.flatMap(({ decisions }) => decisions)),
    ...{ survey, operation, wanted },
    destroyed: operation === 'destroy' && !targets ? drafts.map(({ planning }) => planning.key) : [],
    forgotten: new Set(drafts.flatMap(({ planning }) => planning.record.forgotten ?? [])),
    rollouts: rolloutsOf(drafts),
    sharers: async (id) => sharersOf(id, inRun, await settings.allRecords(cluster)),
  };
  const judge = async ({ decision, planning }: (typeof deletes)[number]): Promise<[Decision, Verdict]> => [
    decision,
    await judgeDelete(candidateOf(decision, planning), context, 0),
  ];
  const verdicts = new Map(await pMap(deletes, judge, { concurrency: 8 }));
  const objectionTo = (decision: Decision): Objection | undefined => {
    const { objection, impact } = (decision.action === 'delete' && verdicts.get(decision)) || {};
    return impact?.holdsKept
      ? { note: { cause: 'holds-kept', subject: impact.holdsKept }, fate: 'released' }
      : objection;
  };

  // What stays may use or hold more, and counts no longer as deleted, so the rest are judged again.
  if (deletes.some(({ decision }) => objectionTo(decision)))
    return guardDeletes(
      mapDecisions(drafts, (decision) => spared(decision, objectionTo(decision))),
      wanted,
      survey,
    );
  return mapDecisions(drafts, (decision, planning) => {
    const { resource, source } = decision;
    const { impact = NO_IMPACT } = verdicts.get(decision) ?? {};
    const message = `cannot be made anew, since it owns ${impact.holdsKept}, which is kept`;
    if (impact.holdsKept) planning.report(problem('kept-object', message, { resource, source }));
    return withImpact(decision, impact, planning);
  });
}

function candidateOf(
  { resource, action, statefulSet, live = {}, entry = { id: resource, apiVersion: '' } }: Decision,
  planning: Planning,
): Candidate {
  const { marks, record, recordCreatedAt } = planning;
  // An early record, which has no `files`, says neither what was adopted nor what came from a chart's `crds/`.
  const isOlder = (textAt(live, 'metadata', 'creationTimestamp') ?? '') < (recordCreatedAt ?? '');
  const wasThere =
    live.kind === 'CustomResourceDefinition' && !record.files && !entry.origin && !entry.fromCrds && isOlder;
  const purpose = statefulSet ? 'clean-up' : action === 'delete' ? 'removal' : 'replacement';
  const known = wasThere ? ({ ...entry, fromCrds: true, origin: 'adopted' } as const) : entry;
  return { resource, live, entry: known, marks, recordCreatedAt, purpose };
}

function spared(decision: Decision, objection: Objection | undefined): Decision {
  if (!objection) return decision;
  const { note, fate } = objection;
  if (fate === 'recorded' || decision.statefulSet)
    return { ...untouched(decision, decision.entry, note), phase: 'apply' };
  const released = forgotten(decision, note);
  return fate === 'released' ? released : { ...released, task: { type: 'forget', address: decision.address } };
}

/** The step shows what it takes along, and needs consent if any of that is a loss. */
export function withImpact(
  decision: Decision,
  { losses, unknown, accepted }: DeleteImpact,
  planning: Planning,
): Decision {
  const guarded = [...losses, ...unknown];
  if (guarded.length + accepted.length === 0) return decision;
  const consents = [
    ...(decision.consents ?? []),
    ...(guarded.length > 0 ? [lossConsent(decision, guarded, planning)] : []),
  ];
  const task = decision.task && unknown.length > 0 ? { ...decision.task, unlisted: true } : decision.task;
  return { ...decision, task, takesAlong: [...guarded, ...accepted], consents };
}

function lossConsent(
  { resource, source, action }: Decision,
  losses: readonly string[],
  { cluster, key }: Planning,
): Consent {
  const shown = losses.length > 10 ? [...losses.slice(0, 9), `and ${losses.length - 9} more`] : losses;
  const forget = stackCommand('forget', cluster, key, '--target', resource);
  const safeWay = action === 'delete' ? `to let it stay, run ${forget}` : 'to lose nothing, undo the change';
  const message =
    action !== 'delete'
      ? 'this change would lose data, or objects that the stack does not manage'
      : 'deleting it would lose data, or objects that the stack does not manage';
  const diagnostic = problem('data-loss', message, {
    resource,
    source,
    details: shown.map((text) => ({ text })),
    hint: `${safeWay}; to lose these for good, agree with --allow-data-loss=${resource}`,
  });
  return { flag: 'allow-data-loss', resource, diagnostic };
}
