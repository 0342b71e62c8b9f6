import type { Json } from '../base/json.js';
import { isList, isObject, type JsonObject, valueAt, withValue } from '../base/json.js';
import { matchFields, parseFieldPath } from '../kube/field-path.js';
import { builtinKind } from '../kube/kinds.js';
import { managersOf } from '../kube/managed-fields.js';
import { refOf } from '../model/id.js';
import type { Shaping } from '../model/work.js';
import { withImplied } from './implied.js';
import { placesIn } from './item-pairs.js';
import { MANAGER, type Marks, stamp } from './marks.js';
import { omit } from './omissions.js';

export const CONFIG_HASH = 'kplan.dev/config-hash';

/** The body that is sent for a manifest. The dry run and the write both come from here, so they cannot differ. */
export function shape(manifest: JsonObject, shaping: Shaping, marks: Marks, live: JsonObject | undefined): JsonObject {
  const { name, leave = [], carry = [], restart } = shaping;
  let body = stamp(withoutNulls(omit(manifest, shaping.omit ?? [])), marks);
  if (name) body = withValue(body, ['metadata', 'name'], name);
  if (live) body = withCarried(withImplied(body, live), carry, live);
  if (live) body = leaveFields(body, leave, live);
  return restart ? withValue(body, [...restart.template, 'metadata', 'annotations', CONFIG_HASH], restart.hash) : body;
}

/** The body of an object that is made anew, with what it carries over from the `original` that it replaces. */
export function shapeAnew(manifest: JsonObject, shaping: Shaping, marks: Marks, original: JsonObject = {}): JsonObject {
  return withCarried(shape(manifest, shaping, marks, undefined), shaping.carry ?? [], original);
}

/** The body with the live object's values at these paths. */
export function withCarried(manifest: JsonObject, paths: readonly string[], live: JsonObject): JsonObject {
  const matches = paths.flatMap((path) => matchFields(parseFieldPath(path), manifest, live));
  const placeOf = placesIn(manifest, live);
  return matches.reduce((body, { left: wanted, right: actual }) => {
    const place = actual && (wanted ?? placeOf(actual));
    return place ? withValue(body, place, valueAt(live, ...actual)) : body;
  }, manifest);
}

/**
 * To kubectl a null means no field. To an apply it means an empty map that keeps its defaults, or a limit of 0. In a
 * custom resource, or a CRD's defaults, a null may be a value, and a key of `data` with none is one that pods may need.
 */
function withoutNulls(manifest: JsonObject): JsonObject {
  const strip = (value: Json | undefined): Json | undefined => {
    if (isList(value)) return value.map((item) => strip(item) ?? null);
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, member]) => (member === null ? [] : [[key, strip(member)]])),
    );
  };
  if (!builtinKind(refOf(manifest)) || manifest.kind === 'CustomResourceDefinition') return manifest;
  return withValue(strip(manifest) as JsonObject, ['data'], manifest.data ?? undefined);
}

/**
 * Leaving a field out is not enough: as its last owner, or inside an atomic list, kplan would remove it, and a
 * Deployment would fall to one replica. So the live value is sent until someone else owns the field alone.
 */
function leaveFields(manifest: JsonObject, paths: readonly string[], live: JsonObject): JsonObject {
  let body = manifest;
  const placeOf = placesIn(manifest, live);
  for (const steps of paths.map(parseFieldPath)) {
    // Last first, so that removing an item of a list does not move those still to come.
    for (const { left: wanted, right: actual } of matchFields(steps, body, live).reverse()) {
      if (!actual) {
        // Most clients write `false` by removing the field.
        const isSwitchedOff = wanted?.every((step) => typeof step === 'string') && valueAt(body, ...wanted) === true;
        if (wanted && isSwitchedOff) body = withValue(body, wanted, undefined);
        continue;
      }
      const managers = managersOf(live, actual);
      const owners = managersOf(live, actual, true);
      const theirs = !managers.includes(MANAGER) && owners.length > 0;
      const paired = wanted || (!theirs && managers.length > 0) ? placeOf(actual) : undefined;
      // An index names an item of the live list, which may be elsewhere in the manifest's.
      const place = steps.includes('*') || typeof actual.at(-1) === 'number' ? (wanted ?? paired) : (paired ?? wanted);
      if (place) body = withValue(body, place, theirs ? undefined : valueAt(live, ...actual));
    }
  }
  return body;
}
