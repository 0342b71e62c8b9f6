import { uidOf } from '../../kube/objects.js';
import { stackCommand } from '../../model/command-line.js';
import { problem, warning } from '../../model/diagnostic.js';
import { isRestored } from '../../ownership/owner.js';
import type { Decision, Draft } from '../decision.js';
import { hasCause } from '../decision.js';
import type { Planning } from '../planning.js';

/** An object of the input that was restored from a backup is the stack's again under its new UID, and the plan says so. */
export function takeBackRestored(decision: Decision, { entries, marks }: Planning): Decision {
  const { resource, live, entry, notes } = decision;
  if (!entry || !isRestored(live, entries.get(resource), marks)) return decision;
  return {
    ...decision,
    entry: { ...entry, uid: uidOf(live) },
    notes: hasCause(decision, 'restored') ? notes : [{ cause: 'restored' }, ...notes],
  };
}

/** Nothing proves that a restored object is the stack's to delete, so a person must say so. A destroy stops for that. */
export function reportRestored({ decisions, planning }: Draft): void {
  const { cluster, key, byId, settings, report } = planning;
  const isDestroy = settings.operation === 'destroy';
  for (const { resource, action } of decisions.filter((decision) => hasCause(decision, 'restored'))) {
    const isLeft = action === 'keep' && (isDestroy || !byId.has(resource));
    const outcome = isLeft ? (isDestroy ? 'so nothing is destroyed' : 'and not pruned') : 'and taken back';
    const message = (subject: string): string => `${subject} restored from a backup, ${outcome}`;
    const forget = stackCommand('forget', cluster, key, ...(isDestroy ? [] : ['--target', resource]));
    const hint = isLeft
      ? `${forget} lets go and deletes nothing; to take back and delete what was restored, pass --adopt`
      : undefined;
    const diagnostic = (isLeft && isDestroy ? problem : warning)('restored', message('has a new UID, as if'), {
      resource,
      hint,
    });
    report({
      ...diagnostic,
      group: { key: outcome, message: (count) => message(`${count} objects have new UIDs, as if`) },
    });
  }
}
