import { type JsonObject, valueAt, withValue } from '../base/json.js';
import { matchFields, parseFieldPath } from '../kube/field-path.js';
import { managersOf } from '../kube/managed-fields.js';
import type { Shaping } from '../model/work.js';
import { MANAGER, type Marks, stamp } from './marks.js';

export const CONFIG_HASH = 'kplan.dev/config-hash';

/** The body that is sent for a manifest. The dry run and the write both come from here, so they cannot differ. */
export function shape(manifest: JsonObject, shaping: Shaping, marks: Marks, live: JsonObject | undefined): JsonObject {
  const { name, leave = [], restart } = shaping;
  let body = stamp(manifest, marks);
  if (name) body = withValue(body, ['metadata', 'name'], name);
  if (live) body = leave.reduce((rest, path) => leaveField(rest, path, live), body);
  return restart ? withValue(body, [...restart.template, 'metadata', 'annotations', CONFIG_HASH], restart.hash) : body;
}

/**
 * Leaving a field out is not enough: as its last owner, or inside an atomic list, kplan would remove it, and a
 * Deployment would fall to one replica. So the live value is sent until someone else owns the field alone.
 */
function leaveField(manifest: JsonObject, path: string, live: JsonObject): JsonObject {
  let body = manifest;
  const steps = parseFieldPath(path);
  // Last first, so that removing an item of a list does not move those still to come.
  for (const { left: wanted, right: actual } of matchFields(steps, manifest, live).reverse()) {
    if (!actual) continue;
    const ours = managersOf(live, actual).includes(MANAGER);
    const theirs = !ours && managersOf(live, actual, true).length > 0;
    const place = wanted ?? (ours ? placeFor(actual, body, live) : undefined);
    if (place) body = withValue(body, place, theirs ? undefined : valueAt(live, ...actual));
  }
  return body;
}

/** Where a field that only the live object has belongs in the manifest, if the list item that holds it is there. */
function placeFor(actual: readonly (string | number)[], body: JsonObject, live: JsonObject): typeof actual | undefined {
  const depth = actual.findLastIndex((step) => typeof step === 'number') + 1;
  const item = actual.slice(0, depth);
  return depth === 0 || (valueAt(body, ...item) && valueAt(body, ...item, 'name') === valueAt(live, ...item, 'name'))
    ? actual
    : undefined;
}
