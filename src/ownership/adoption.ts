import { type JsonObject, objectAt, objectsAt } from '../base/json.js';
import { unionOfFields } from '../kube/managed-fields.js';
import { MANAGER } from './marks.js';

/** Whatever `kubectl apply` once set becomes kplan's, so that dropping it from the manifest removes it. */
export const CLIENT_SIDE = 'kubectl-client-side-apply';

/**
 * Tools that wrote the whole object before kplan adopted it. Their claims are dropped and their values stay:
 * as co-owners they would keep alive every field that the manifest later drops.
 */
const PREDECESSORS = ['helm', 'kubectl', 'kubectl-create', 'argocd-controller', 'kustomize-controller', 'kapp'];

/** A person at kubectl, or a tool that deployed the object: not a controller that rightly drives a field. */
export function isDeployer(manager: string): boolean {
  return manager === MANAGER || manager.startsWith('kubectl') || PREDECESSORS.includes(manager);
}

function isOurApply({ manager, operation, subresource }: JsonObject): boolean {
  return manager === MANAGER && operation === 'Apply' && !subresource;
}

/** `managedFields` with the client-side entries merged into kplan's own. Undefined if there are none. */
export function migratedFields(live: JsonObject): JsonObject[] | undefined {
  const entries = objectsAt(live, 'metadata', 'managedFields');
  const old = entries.filter(({ manager, subresource }) => manager === CLIENT_SIDE && !subresource);
  if (old.length === 0) return undefined;
  const merged = [...old, ...entries.filter(isOurApply)];
  const fieldsV1 = merged.map((entry) => objectAt(entry, 'fieldsV1')).reduce(unionOfFields);
  const ours = { ...merged[0], manager: MANAGER, operation: 'Apply', fieldsV1 };
  return [ours, ...entries.filter((entry) => !merged.includes(entry))];
}

/** `managedFields` without kplan's own patches and, on adoption, its predecessors. Undefined if that is all of them. */
export function withoutCoOwners(live: JsonObject, adopted: boolean): JsonObject[] | undefined {
  const entries = objectsAt(live, 'metadata', 'managedFields');
  const gone = [MANAGER, ...(adopted ? [...PREDECESSORS, 'before-first-apply'] : [])];
  const kept = entries.filter(
    (entry) => isOurApply(entry) || entry.subresource || !gone.includes(String(entry.manager)),
  );
  return kept.length < entries.length && kept.some(isOurApply) ? kept : undefined;
}
