import { type JsonObject, objectsAt } from '../../base/json.js';
import { definedKinds } from '../../ecosystems/index.js';
import { uidOf } from '../../kube/objects.js';
import { type Diagnostic, warning } from '../../model/diagnostic.js';
import { formatKind, refOf } from '../../model/id.js';
import type { Plan } from '../../model/plan.js';
import { amend } from '../../workflow/amend.js';
import type { Stack } from '../../workflow/stacks/open.js';
import type { Proposal } from '../../workflow/stacks/plan.js';

/**
 * The plans of a rollback that nobody reviews. They delete only what the failed apply created, and of that nothing
 * that needs consent. The other deletes are left out, so that they do not keep the rest from going back.
 */
export function withSafeDeletesOnly(
  proposals: readonly Proposal[],
  stacks: readonly Stack[],
  failed: readonly Plan[],
): Proposal[] {
  const deletes = proposals.flatMap(({ work, live }) => {
    const steps = failed.find(({ stack }) => stack === work.stack.name)?.steps ?? [];
    const made = new Set(
      steps.flatMap(({ action, resource }) => (action === 'create' || action === 'run' ? resource : [])),
    );
    return work.plan.steps
      .filter(({ phase, action }) => phase === 'delete' && action === 'delete')
      .map((step) => {
        const guard = work.consents.find(({ resource }) => resource === step.resource)?.diagnostic;
        const older = made.has(step.resource) ? undefined : warning('left-in-place', 'it was there before this apply');
        return { step, server: work.plan.server, live: live.get(step.resource) ?? {}, reason: guard ?? older };
      });
  });
  const left = deletes.filter(({ reason }) => reason);
  for (const spared of left) {
    for (const other of deletes.filter(
      (one) => !one.reason && one.server === spared.server && holds(one.live, spared.live),
    )) {
      other.reason = warning('left-in-place', `it would take ${spared.step.resource} along`);
      left.push(other);
    }
  }
  const reasons = new Map(left.map(({ step, reason }) => [step, reason as Diagnostic]));
  return proposals.map((proposal, index) => {
    const { work } = amend(proposal, stacks[index]?.stored?.record, (step) =>
      reasons.has(step) ? { note: 'left in place' } : undefined,
    );
    const warnings = proposal.work.plan.steps.flatMap((step): Diagnostic | [] => {
      const reason = reasons.get(step);
      return reason
        ? { ...reason, severity: 'warning', resource: step.resource, message: `is left in place: ${reason.message}` }
        : [];
    });
    return { ...proposal, work: { ...work, plan: { ...work.plan, warnings: [...work.plan.warnings, ...warnings] } } };
  });
}

function holds(container: JsonObject, object: JsonObject): boolean {
  const ref = refOf(object);
  if (container.kind === 'Namespace' && refOf(container).name === ref.namespace) return true;
  if (definedKinds(container).some((kind) => formatKind(kind) === formatKind(ref))) return true;
  return objectsAt(object, 'metadata', 'ownerReferences').some(({ uid }) => uid === uidOf(container));
}
