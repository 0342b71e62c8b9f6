import { type JsonObject, objectAt } from '../../base/json.js';
import type { FieldCause } from '../../kube/api-error.js';
import { builtinKind, isKind } from '../../kube/kinds.js';
import { matchesSelector } from '../../kube/objects.js';
import { problem } from '../../model/diagnostic.js';
import { formatKind } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import { keepGuard } from '../../ownership/owner.js';
import type { Decision } from '../decision.js';
import type { Planning } from '../planning.js';
import { exceedsManifest } from './fields/storage.js';
import { isOneShot } from './jobs.js';

/** Deleting one of these deletes all that is in it, and neither can be tried out under another name. */
const CONTAINERS = ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io', 'APIService.apiregistration.k8s.io'];

export function isReplaceable({ ref }: Resource): boolean {
  return !CONTAINERS.includes(formatKind(ref));
}

/** Adds what a replacement forced by an immutable field needs: the user's consent, and care for running pods. */
export function replacement(
  decision: Decision,
  { resource, planning }: { resource: Resource; planning: Planning },
  causes: readonly FieldCause[],
): Decision {
  const { live = {}, task } = decision;
  if (isOneShot(resource) || task?.type !== 'write' || !task.replaces) return decision;
  const forcing = decision.changes.filter(({ forcesReplace }) => forcesReplace).map(({ path }) => path);
  const cause = `${forcing.slice(0, 3).join(', ') || causes[0]?.field || 'a field'} cannot be changed in place`;
  const place = { resource: resource.id, source: resource.source };
  const guard = resource.directives.keep.prune ?? keepGuard(live, planning.entries.get(resource.id), 'apply');
  if (guard) {
    const hint =
      'undo the change, or give the new object another name; only if this one may be lost, remove the annotation in an apply of its own first';
    planning.report(problem('kept-object', `${cause}, and ${guard} forbids deleting it`, { ...place, hint }));
  }
  const shrinks = exceedsManifest(live, resource.manifest) ? 'a claim cannot shrink: ' : '';
  const stakes = keepsItsPods(resource, live)
    ? 'its pods and their claims stay; to go on'
    : 'undo the change to keep it; to lose it and what it holds';
  const hint = `${shrinks}${stakes}, agree for this whole plan with --allow-replace, or for this object from now on with kplan.dev/replace: "true"`;
  // A CRD's own rule may have something more to say. What comes before its last colon quotes the value.
  const reasons = builtinKind(resource.ref) ? [] : causes.map(({ message }) => message.replace(/^.*: /s, ''));
  const details = [...new Set(reasons)].map((text) => ({ text: planning.redact(text) }));
  const diagnostic = problem('needs-replace', `must be deleted and made again: ${cause}`, { ...place, details, hint });
  const consents = resource.directives.replace
    ? []
    : [{ flag: 'allow-replace', resource: resource.id, diagnostic } as const];
  if (!keepsItsPods(resource, live)) return { ...decision, consents };
  const replaces = { ...task.replaces, propagation: 'Orphan' } as const;
  return { ...decision, consents, notes: [...decision.notes, { cause: 'pods-kept' }], task: { ...task, replaces } };
}

/** A new StatefulSet adopts the pods of its name that its selector matches, and rolls them only if it must. */
function keepsItsPods({ ref, manifest }: Resource, live: JsonObject): boolean {
  const labels = objectAt(live, 'spec', 'template', 'metadata', 'labels');
  return isKind(ref, 'StatefulSet.apps') && matchesSelector(objectAt(manifest, 'spec', 'selector'), labels);
}
