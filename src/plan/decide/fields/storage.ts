import { type JsonObject, textAt, valueAt } from '../../../base/json.js';
import { isKind } from '../../../kube/kinds.js';
import { managersOf } from '../../../kube/managed-fields.js';
import { quantity } from '../../../kube/quantity.js';
import { type Diagnostic, warning } from '../../../model/diagnostic.js';
import { refOf } from '../../../model/id.js';
import type { Resource } from '../../../model/resource.js';
import { isEmpty } from '../../../ownership/item-pairs.js';
import { MANAGER } from '../../../ownership/marks.js';

const SIZE = ['spec', 'resources', 'requests', 'storage'];
export const CLAIM_SIZE: string = SIZE.join('.');

/** Whether this is a claim that asks for more than its manifest does. */
export function exceedsManifest(live: JsonObject, manifest: JsonObject): boolean {
  const wanted = valueAt(manifest, ...SIZE);
  if (!isKind(refOf(live), 'PersistentVolumeClaim') || isEmpty(wanted)) return false;
  return quantity(textAt(live, ...SIZE)) > quantity(String(wanted));
}

/** Whether the claim's size is one that a manifest asked for, and not one that kplan only sent along. */
export function hasAppliedSize(live: JsonObject, remembered: readonly string[]): boolean {
  return managersOf(live, SIZE).includes(MANAGER) && !remembered.includes(CLAIM_SIZE);
}

/** The field that binds a claim and a volume, if the manifest has none. Removing it is refused, or parts the two. */
export function bindingFields(live: JsonObject, manifest: JsonObject): string[] {
  const ref = refOf(live);
  const isBoundVolume = isKind(ref, 'PersistentVolume') && textAt(live, 'status', 'phase') === 'Bound';
  const field = isKind(ref, 'PersistentVolumeClaim') ? 'volumeName' : isBoundVolume && 'claimRef';
  return field && valueAt(live, 'spec', field) && isEmpty(valueAt(manifest, 'spec', field)) ? [`spec.${field}`] : [];
}

export function grownClaimWarning({ id, manifest, locate }: Resource, live: JsonObject): Diagnostic {
  const [actual, wanted] = [valueAt(live, ...SIZE), valueAt(manifest, ...SIZE)];
  const place = { resource: id, source: locate(SIZE), hint: `raise the manifest to ${actual}` };
  return warning(
    'claim-grown',
    `has grown to ${actual} and keeps that size, though the manifest says ${wanted}`,
    place,
  );
}
