import { type JsonObject, objectAt, objectsAt } from '../base/json.js';
import { unionOfFields } from '../kube/managed-fields.js';
import { MANAGER } from './marks.js';

/** The field managers of the tools that write whole objects: kubectl, Helm, Flux's two controllers, Argo CD and kapp. */
const PREDECESSORS = [
  ...['kubectl', 'kubectl-client-side-apply', 'kubectl-create', 'kubectl-replace', 'kubectl-last-applied'],
  ...['helm', 'helm-controller', 'kustomize-controller', 'argocd-controller', 'argocd-application-controller', 'kapp'],
];

/** A person at kubectl, or a tool that deployed the object: not a controller that rightly drives a field. */
export function isDeployer(manager: string): boolean {
  return manager === MANAGER || manager.startsWith('kubectl') || PREDECESSORS.includes(manager);
}

/** The managers of an object's content, as against its status or its scale. */
function writersOf(live: JsonObject): JsonObject[] {
  return objectsAt(live, 'metadata', 'managedFields').filter(({ subresource }) => !subresource);
}

/** The tools that wrote an object before kplan adopts it. */
export function predecessorsOf(live: JsonObject): string[] {
  const managers = writersOf(live).map(({ manager }) => String(manager));
  return PREDECESSORS.filter((manager) => managers.includes(manager));
}

/** Whether kplan holds fields by a create or a patch, which an apply would never remove. */
export function isHeldByPatch(live: JsonObject): boolean {
  return writersOf(live).some(({ manager, operation }) => manager === MANAGER && operation === 'Update');
}

/**
 * `managedFields` in which kplan alone has what its own patches and, on adoption, its predecessors hold: as co-owners
 * they would keep alive every field that the manifest later drops. Undefined if there is nothing to change.
 * After an apply their claims can simply go. Without one, they are the only trace of what the manifest set.
 */
export function soleOwnership(live: JsonObject, adopted: boolean, applied: boolean): JsonObject[] | undefined {
  const names = [MANAGER, ...(adopted ? [...PREDECESSORS, 'before-first-apply'] : [])];
  const shared = writersOf(live).filter(({ manager }) => names.includes(String(manager)));
  const others = objectsAt(live, 'metadata', 'managedFields').filter((entry) => !shared.includes(entry));
  const apply = shared.find(({ manager, operation }) => manager === MANAGER && operation === 'Apply');
  if (shared.length < 2) return undefined;
  if (applied) return apply && [apply, ...others];
  const fieldsV1 = shared.map((entry) => objectAt(entry, 'fieldsV1')).reduce(unionOfFields);
  return [{ ...shared[0], manager: MANAGER, operation: 'Update', fieldsV1 }, ...others];
}
