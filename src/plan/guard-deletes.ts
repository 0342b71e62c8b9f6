import { problem } from '../model/diagnostic.js';
import { groupBy } from '../model/group-by.js';
import { objectsAt, textAt } from '../model/json.js';
import { uidOf } from '../model/ownership.js';
import type { Consent, Task } from '../model/work.js';
import type { Decision } from './decision.js';
import type { Draft } from './draft.js';
import { assessFallout, type Fallouts } from './guards.js';
import { forgotten } from './removals.js';

/** The UID of the object that a task deletes together with its dependents. */
export function doomedBy(task: Task | undefined): string | undefined {
  if (task?.type === 'delete') return task.uid;
  return task?.type === 'write' && task.replaces?.propagation !== 'Orphan' ? task.replaces?.uid : undefined;
}

/** The fallout of all the deletes of these stacks, which share a cluster: what one of them deletes is no loss. */
export function falloutOf(drafts: readonly [Draft, ...Draft[]]): Promise<Fallouts> {
  const { cluster, operation } = drafts[0].planning;
  const decisions = drafts.flatMap((draft) => draft.decisions);
  const doomed = decisions.flatMap(({ task, live }) => (live && doomedBy(task) ? [live] : []));
  const kept = decisions.flatMap(({ task }) => (task?.type === 'forget' && task.uid ? task.uid : []));
  const stacks = drafts.map(({ planning }) => planning.stack);
  return assessFallout({ cluster, stacks, operation, doomed, kept: new Set(kept) });
}

/** Adds to each delete what it takes along and the consent that this needs, and stops those that must not be. */
export function guardDeletes(decisions: readonly Decision[], fallouts: Fallouts): Decision[] {
  const children = survivorsByOwner(decisions);
  return decisions.map((decision) => {
    const fallout = doomedBy(decision.task) ? fallouts.get(uidOf(decision.live)) : undefined;
    // A create follows a delete that someone else has begun.
    if (!fallout || decision.action === 'create') return decision;
    const owned = children.get(uidOf(decision.live)) ?? [];
    const shelters = fallout.shelters ?? owned.find(({ action }) => action === 'forget')?.resource;
    const { accepted } = fallout;
    const losses = [...fallout.losses, ...owned.map(({ resource }) => `${resource}, which it owns`)];
    if (shelters && decision.action === 'delete')
      return forgotten(decision, `not deleted: it holds ${shelters}, which is kept`);
    if (losses.length + accepted.length === 0) return decision;
    const consents = [...(decision.consents ?? []), ...(losses.length > 0 ? [lossConsent(decision, losses)] : [])];
    return { ...decision, takesAlong: [...losses, ...accepted], consents };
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
