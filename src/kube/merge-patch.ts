import { canonicalJson, isObject, type Json, type JsonObject, objectAt, valueAt, withValue } from '../base/json.js';
import type { Overwrite } from '../model/work.js';
import { matchFields, parseFieldPath } from './field-path.js';

/** The JSON merge patch that turns one object into another. */
export function mergePatch(before: JsonObject, after: JsonObject): JsonObject {
  const patch = [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key): [string, Json][] => {
    const [old, wanted] = [valueAt(before, key), valueAt(after, key)];
    if (canonicalJson(old) === canonicalJson(wanted)) return [];
    return [[key, isObject(old) && isObject(wanted) ? mergePatch(old, wanted) : (wanted ?? null)]];
  });
  return Object.fromEntries(patch);
}

/** The live object with the overwritten parts as the manifest has them. */
export function overwritten(live: JsonObject, manifest: JsonObject, overwrites: readonly Overwrite[]): JsonObject {
  let result = live;
  for (const { path, clear } of overwrites) {
    for (const { left, right } of matchFields(parseFieldPath(path), live, manifest)) {
      if (!left) continue;
      const kept = Object.entries(objectAt(result, ...left)).filter(([key]) => !clear.includes(key));
      const wanted = Object.entries(right ? objectAt(manifest, ...right) : {});
      // Beside the offending key only plain values are set, such as the `type` that selects a one-of's branch.
      const set = wanted.filter(
        ([key, value]) => typeof value !== 'object' || valueAt(live, ...left, key) === undefined,
      );
      result = withValue(result, left, Object.fromEntries([...kept, ...set]));
    }
  }
  return result;
}
