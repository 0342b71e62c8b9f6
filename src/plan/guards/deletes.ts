import { append } from '../../base/collections.js';
import { isObject } from '../../base/json.js';
import { definedKinds } from '../../ecosystems/index.js';
import { containersAmong } from '../../kube/containment.js';
import { uidOf } from '../../kube/objects.js';
import { problem } from '../../model/diagnostic.js';
import type { Consent, Task } from '../../model/work.js';
import { type Decision, type Draft, forgotten, hasCause, mapDecisions } from '../decision.js';
import { assessDeletes } from './impact.js';

/** The UID of the object that a task deletes together with its dependents. */
export function uidDeletedBy(task: Task | undefined): string | undefined {
  if (task?.type === 'delete') return task.uid;
  return task?.type === 'write' && task.replaces?.propagation !== 'Orphan' ? task.replaces?.uid : undefined;
}

/**
 * Adds to each delete of these stacks, which share a cluster, what it takes along and the consent that this needs,
 * and stops those that must not be. What one of the stacks deletes is no loss to another.
 */
export async function guardDeletes(drafts: readonly Draft[]): Promise<Draft[]> {
  const [first] = drafts;
  if (!first) return [];
  const { cluster, settings } = first.planning;
  const { operation, targets } = settings;
  const decisions = drafts.flatMap((draft) => draft.decisions);
  const deletes = decisions.filter(({ task }) => uidDeletedBy(task));
  const impacts = await assessDeletes({
    cluster,
    operation,
    destroyed: operation === 'destroy' && !targets ? drafts.map(({ planning }) => planning.key) : [],
    deleted: deletes.map(({ live }) => live).filter(isObject),
    kept: new Set(decisions.filter(isKept).map(({ live }) => uidOf(live))),
  });
  const children = stayingChildren(decisions, deletes);
  const keptIn = (decision: Decision): string | undefined =>
    impacts.get(uidDeletedBy(decision.task))?.holdsKept ?? children.get(decision)?.find(isKept)?.resource;

  // An object that is not deleted because it holds a kept one counts as kept itself, so the rest are judged again.
  const mustStay = (decision: Decision): boolean => decision.action === 'delete' && keptIn(decision) !== undefined;
  if (deletes.some(mustStay)) {
    return guardDeletes(
      mapDecisions(drafts, (decision) =>
        mustStay(decision) ? forgotten(decision, { cause: 'holds-kept', subject: keptIn(decision) }) : decision,
      ),
    );
  }
  return mapDecisions(drafts, (decision, { report }) => {
    const { resource, source, action, task } = decision;
    const impact = impacts.get(uidDeletedBy(task));
    // A create follows a delete that someone else has begun.
    if (!impact || action === 'create') return decision;
    const kept = keptIn(decision);
    if (kept)
      report(problem('kept-object', `cannot be made anew, since it owns ${kept}, which is kept`, { resource, source }));
    const losses = [
      ...impact.losses,
      ...(children.get(decision) ?? []).map((child) => `${child.resource}, which it owns`),
    ];
    if (losses.length + impact.accepted.length === 0) return decision;
    const consents = [...(decision.consents ?? []), ...(losses.length > 0 ? [lossConsent(decision, losses)] : [])];
    return { ...decision, takesAlong: [...losses, ...impact.accepted], consents };
  });
}

function isKept(decision: Decision): boolean {
  return (decision.task?.type === 'forget' && decision.task.uid !== undefined) || hasCause(decision, 'left-alone');
}

/** For each delete, the stacks' objects that are meant to stay and that the garbage collector would take with it. */
function stayingChildren(decisions: readonly Decision[], deletes: readonly Decision[]): Map<Decision, Decision[]> {
  const containersOf = containersAmong(deletes, definedKinds);
  const children = new Map<Decision, Decision[]>();
  for (const child of decisions.filter(({ task }) => !uidDeletedBy(task) && !(task?.type === 'forget' && !task.uid)))
    for (const { container, by } of containersOf(child)) if (by === 'owner') append(children, container, child);
  return children;
}

function lossConsent({ resource, source }: Decision, losses: readonly string[]): Consent {
  const shown = losses.length > 10 ? [...losses.slice(0, 9), `and ${losses.length - 9} more`] : losses;
  const diagnostic = problem('data-loss', 'deleting it would lose data, or objects that the stack does not manage', {
    resource,
    source,
    details: shown.map((text) => ({ text })),
    hint: `agree with --allow-data-loss ${resource}, or keep it with the annotation kplan.dev/keep: "true"`,
  });
  return { flag: 'allow-data-loss', resource, diagnostic };
}
