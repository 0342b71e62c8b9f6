import { definedKinds } from '../../ecosystems/index.js';
import { containersAmong } from '../../kube/containment.js';
import { type Diagnostic, warning } from '../../model/diagnostic.js';
import { stepKey } from '../../model/plan.js';
import { type Decision, type Draft, mapDecisions, untouched } from '../decision.js';

/** The deletes that a rollback leaves out. A Namespace from `--create-namespace` stays until an apply prunes it. */
export function limitRollbackDeletes(drafts: readonly Draft[]): readonly Draft[] {
  const rollback = drafts[0]?.planning.settings.rollback;
  if (!rollback) return drafts;
  const limited = mapDecisions(drafts, (decision) => {
    const { action, entry } = decision;
    return action === 'delete' && entry?.implicit
      ? untouched(decision, entry, { cause: 'implicit-namespace' })
      : decision;
  });
  return rollback.deletable ? withoutUnattendedDeletes(limited, rollback.deletable) : limited;
}

/**
 * A rollback that nobody reviews deletes only what the failed apply created, and of that nothing that needs consent.
 * The other deletes are left out, so that they do not keep the rest from going back.
 */
function withoutUnattendedDeletes(drafts: readonly Draft[], deletable: ReadonlySet<string>): Draft[] {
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
