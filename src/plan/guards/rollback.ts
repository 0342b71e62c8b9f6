import { definedKinds } from '../../ecosystems/index.js';
import { containersAmong } from '../../kube/containment.js';
import { type Diagnostic, warning } from '../../model/diagnostic.js';
import { stepKey } from '../../model/plan.js';
import { disowned } from '../../ownership/owner.js';
import { type Decision, type Draft, mapDecisions, untouched } from '../decision.js';

/**
 * A rollback deletes only what a later revision created. What came from another stack or owner stays, and so does a
 * Namespace from `--create-namespace`, until an apply prunes it.
 */
export function limitRollbackDeletes(drafts: readonly Draft[]): readonly Draft[] {
  if (!drafts[0]?.planning.settings.rollback) return drafts;
  return mapDecisions(drafts, (decision, { marks, entries }) => {
    const { action, phase, entry, live = {} } = decision;
    if (action !== 'delete' || phase !== 'delete' || !entry || disowned(live, entry, marks)) return decision;
    if (entry.implicit) return untouched(decision, entry, { cause: 'implicit-namespace' });
    return entries.get(entry.id)?.origin ? untouched(decision, entry, { cause: 'not-created' }) : decision;
  });
}

/**
 * A rollback that nobody reviews deletes only what the failed apply created, and of that nothing that needs consent.
 * The other deletes are left out, so that they do not keep the rest from going back.
 */
export function limitUnattendedDeletes(drafts: readonly Draft[]): readonly Draft[] {
  const deletable = drafts[0]?.planning.settings.rollback?.deletable;
  if (!deletable) return drafts;
  const isDelete = ({ phase, action }: Decision): boolean => phase === 'delete' && action === 'delete';
  const reasons = new Map<Decision, Diagnostic>();
  for (const { planning, decisions } of drafts) {
    for (const decision of decisions.filter(isDelete)) {
      const isNew = deletable.has(stepKey(planning.key.name, decision.resource));
      const reason =
        decision.consents?.[0]?.diagnostic ??
        (isNew ? undefined : warning('left-in-place', 'it was there before this apply'));
      if (reason) reasons.set(decision, reason);
    }
  }
  const containersOf = containersAmong(
    drafts.flatMap(({ decisions }) => decisions.filter(isDelete)),
    definedKinds,
  );
  // The loop also visits what it adds, so a container's own containers stay too.
  for (const staying of reasons.keys()) {
    for (const { container } of containersOf(staying))
      if (!reasons.has(container))
        reasons.set(container, warning('left-in-place', `it would take ${staying.resource} along`));
  }
  return mapDecisions(drafts, (decision, { report }) => {
    const { resource, entry } = decision;
    const reason = reasons.get(decision);
    if (!reason) return decision;
    report({ ...reason, severity: 'warning', resource, message: `is left in place: ${reason.message}` });
    return untouched(decision, entry, { cause: 'left-in-place' });
  });
}
