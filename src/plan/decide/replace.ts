import { type JsonObject, numberAt, objectAt } from '../../base/json.js';
import type { FieldCause } from '../../kube/api-error.js';
import { builtinKind, isKind } from '../../kube/kinds.js';
import { matchesSelector } from '../../kube/selector.js';
import { problem } from '../../model/diagnostic.js';
import { formatKind } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import { keepGuard } from '../../ownership/keep.js';
import type { Decision, Planning } from '../decision.js';
import { isOneShot } from './jobs.js';

/** Deleting one of these deletes all that is in it, and neither can be tried out under another name. */
const CONTAINERS = ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io', 'APIService.apiregistration.k8s.io'];

export function isReplaceable({ ref }: Resource): boolean {
  return !CONTAINERS.includes(formatKind(ref));
}

/** Adds what a replacement forced by an immutable field needs: the user's consent, and care for running pods. */
export function replacement<D extends Decision>(
  decision: D,
  one: { resource: Resource; planning: Planning },
  causes: readonly FieldCause[],
): D {
  const { resource, planning } = one;
  const { live = {}, task } = decision;
  if (isOneShot(resource) || task?.type !== 'write' || !task.replaces) return decision;
  const forcing = decision.changes.filter(({ forcesReplace }) => forcesReplace).map(({ path }) => path);
  const cause = `${forcing.slice(0, 3).join(', ') || causes[0]?.field || 'a field'} cannot be changed in place`;
  const place = { resource: resource.id, source: resource.source };
  const guard = resource.directives.keep.prune ?? keepGuard(live, planning.entries.get(resource.id), 'apply');
  if (guard) {
    const hint = 'undo the change, or remove the annotation in an apply of its own first';
    planning.report(problem('kept-object', `${cause}, and ${guard} forbids deleting it`, { ...place, hint }));
  }
  const hint = 'agree with --allow-replace, or annotate it with kplan.dev/replace: "true"';
  // A CRD's own rule may have something more to say. What comes before its last colon quotes the value.
  const reasons = builtinKind(resource.ref) ? [] : causes.map(({ message }) => message.replace(/^.*: /s, ''));
  const details = [...new Set(reasons)].map((text) => ({ text: planning.redact(text) }));
  const diagnostic = problem('needs-replace', `must be deleted and made again: ${cause}`, { ...place, details, hint });
  const consents = resource.directives.replace
    ? []
    : [{ flag: 'allow-replace', resource: resource.id, diagnostic } as const];
  if (!keepsItsPods(resource, live)) return { ...decision, consents };
  const replaces = { ...task.replaces, propagation: 'Orphan' } as const;
  return { ...decision, consents, notes: [...decision.notes, 'its pods keep running'], task: { ...task, replaces } };
}

/** A new StatefulSet adopts the pods of its name that its selector matches, and rolls them only if it must. */
function keepsItsPods({ ref, manifest }: Resource, live: JsonObject): boolean {
  const labels = objectAt(live, 'spec', 'template', 'metadata', 'labels');
  return isKind(ref, 'StatefulSet.apps') && matchesSelector(objectAt(manifest, 'spec', 'selector'), labels);
}

/** A claim cannot go while a pod mounts it. Deleted all the same, it would take its data when that pod next restarts. */
export function reportMountedClaims(decisions: ReadonlyMap<string, Decision>, { edges, byId, report }: Planning): void {
  for (const { dependent, prerequisite, rule } of edges.filter((edge) => byId.has(edge.prerequisite))) {
    const [user, claim] = [decisions.get(dependent), decisions.get(prerequisite)];
    if (rule !== 'reference' || claim?.action !== 'replace' || claim.address.kind !== 'PersistentVolumeClaim') continue;
    const running =
      user?.live?.kind === 'Pod' ||
      ['replicas', 'currentNumberScheduled', 'active'].some((count) => numberAt(user?.live, 'status', count));
    if (!running) continue;
    const hint = 'stop its pods in an apply of their own first';
    report(
      problem('claim-in-use', `must be replaced, but the pods of ${dependent} mount it`, {
        resource: prerequisite,
        source: claim.source,
        hint,
      }),
    );
  }
}
