import { groupBy } from '../../base/collections.js';
import { objectsAt, textAt } from '../../base/json.js';
import { problem } from '../../model/diagnostic.js';
import type { Consent, Task } from '../../model/work.js';
import { forgotten } from '../decide/removals.js';
import type { Draft } from '../decide/stack.js';
import type { Decision } from '../decision.js';
import { assessFallout } from './impact.js';

/** The UID of the object that a task deletes together with its dependents. */
export function doomedBy(task: Task | undefined): string | undefined {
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
  const { cluster, operation, options } = first.planning;
  const decisions = drafts.flatMap((draft) => draft.decisions);
  const doomed = decisions.flatMap(({ task, live }) => (live && doomedBy(task) ? [live] : []));
  const kept = new Set(decisions.flatMap(({ task }) => (task?.type === 'forget' && task.uid ? task.uid : [])));
  const ending = operation === 'destroy' && !options.targets ? drafts.map(({ planning }) => planning.stack) : [];
  const fallouts = await assessFallout({ cluster, ending, operation, doomed, kept });
  const children = survivorsByOwner(decisions);
  const sheltered = ({ task }: Decision): string | undefined => {
    const uid = doomedBy(task);
    return (
      uid && (fallouts.get(uid)?.shelters ?? children.get(uid)?.find(({ action }) => action === 'forget')?.resource)
    );
  };
  const revise = (change: (decision: Decision, draft: Draft) => Decision): Draft[] =>
    drafts.map((draft) => ({ ...draft, decisions: draft.decisions.map((decision) => change(decision, draft)) }));

  // What is spared for holding a kept object shelters in its turn its own CRD, Namespace and owners.
  const isSpared = (decision: Decision): boolean => decision.action === 'delete' && sheltered(decision) !== undefined;
  if (decisions.some(isSpared)) {
    return guardDeletes(
      revise((one) => (isSpared(one) ? forgotten(one, `not deleted: it holds ${sheltered(one)}, which is kept`) : one)),
    );
  }
  return revise((decision, { planning }) => {
    const uid = doomedBy(decision.task);
    const fallout = uid && fallouts.get(uid);
    // A create follows a delete that someone else has begun.
    if (!fallout || decision.action === 'create') return decision;
    const { resource, source } = decision;
    if (sheltered(decision)) {
      planning.report(
        problem('kept-object', `cannot be made anew, since it owns ${sheltered(decision)}, which is kept`, {
          resource,
          source,
        }),
      );
    }
    const losses = [...fallout.losses, ...(children.get(uid) ?? []).map((child) => `${child.resource}, which it owns`)];
    if (losses.length + fallout.accepted.length === 0) return decision;
    const consents = [...(decision.consents ?? []), ...(losses.length > 0 ? [lossConsent(decision, losses)] : [])];
    return { ...decision, takesAlong: [...losses, ...fallout.accepted], consents };
  });
}

/** The stack's objects that are meant to stay, by the UIDs of their owners: the garbage collector would take them. */
function survivorsByOwner(decisions: readonly Decision[]): Map<string | undefined, Decision[]> {
  const owned = decisions
    .filter(({ task }) => !doomedBy(task) && !(task?.type === 'forget' && !task.uid))
    .flatMap((decision) =>
      objectsAt(decision.live, 'metadata', 'ownerReferences').map((owner) => ({ decision, uid: textAt(owner, 'uid') })),
    );
  return new Map(
    [...groupBy(owned, ({ uid }) => uid)].map(([uid, group]) => [uid, group.map(({ decision }) => decision)]),
  );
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
