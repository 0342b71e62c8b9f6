import { canonicalJson, isObject, type Json, type JsonObject, valueAt } from '../base/json.js';

/** The JSON merge patch that turns one object into another. */
export function mergePatch(before: JsonObject, after: JsonObject): JsonObject {
  const patch = [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key): [string, Json][] => {
    const [old, wanted] = [valueAt(before, key), valueAt(after, key)];
    if (canonicalJson(old) === canonicalJson(wanted)) return [];
    return [[key, isObject(old) && isObject(wanted) ? mergePatch(old, wanted) : (wanted ?? null)]];
  });
  return Object.fromEntries(patch);
}
