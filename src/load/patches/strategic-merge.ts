// Strategic merge as Kustomize does it. Unlike kubectl, it puts the items that a patch names first in their list.
import { type FieldPath, isList, isObject, type Json, type JsonObject, valueAt } from '../../base/json.js';
import { appendKey } from '../../kube/field-path.js';
import { failure, type KplanError } from '../../model/diagnostic.js';
import { formatId, refOf } from '../../model/id.js';
import type { Document } from '../../model/resource.js';
import { type MergeKeys, mergeKeysAt } from './merge-keys.js';

const DIRECTIVE = '$patch';
const KUBECTL_DIRECTIVE = /^\$(?:retainKeys$|setElementOrder\/|deleteFromPrimitiveList\/)/;

interface Merging {
  readonly object: JsonObject;
  readonly patch: Document;
}

/** Undefined if the patch deletes the object. Neither argument is changed. */
export function strategicMerge(object: JsonObject, patch: Document): JsonObject | undefined {
  return mergeMapping(object, patch.manifest, [], { object, patch });
}

function mergeValue(base: Json | undefined, over: Json, path: FieldPath, merging: Merging): Json | undefined {
  if (over === null) return undefined;
  if (isObject(over)) return mergeMapping(base, over, path, merging);
  return isList(over) ? mergeList(base, over, path, merging) : over;
}

function mergeMapping(
  base: Json | undefined,
  over: JsonObject,
  path: FieldPath,
  merging: Merging,
): JsonObject | undefined {
  const directive = directiveOf(over, path, merging);
  if (directive === 'delete') return undefined;
  if (directive === 'merge' && isList(base)) throw refusal(path, 'is a list, not a mapping', merging);
  const fields = new Map(directive === 'merge' && isObject(base) ? Object.entries(base) : []);
  for (const [key, value = null] of Object.entries(over)) {
    if (key === DIRECTIVE) continue;
    if (KUBECTL_DIRECTIVE.test(key)) {
      throw refusal([...path, key], 'is a directive that only kubectl has', merging, 'use $patch, or a JSON patch');
    }
    const merged = mergeValue(fields.get(key), value, [...path, key], merging);
    if (merged === undefined) fields.delete(key);
    else fields.set(key, merged);
  }
  return Object.fromEntries(fields);
}

function mergeList(base: Json | undefined, over: readonly Json[], path: FieldPath, merging: Merging): Json | undefined {
  const marker = over.find((item) => isObject(item) && Object.keys(item).join() === DIRECTIVE);
  const directive = directiveOf(marker, path, merging);
  if (directive === 'delete') return undefined;
  if (directive === 'merge' && isObject(base)) throw refusal(path, 'is a mapping, not a list', merging);
  const keys = mergeKeysAt(refOf(merging.object), path);
  if (!keys) {
    const index = over.findIndex((item) => item !== marker && valueAt(item, DIRECTIVE) !== undefined);
    if (index < 0) return over.filter((item) => item !== marker);
    const hint = 'write the whole list, or remove the item with a JSON patch';
    throw refusal([...path, index], `has ${DIRECTIVE}, but its list has no merge key`, merging, hint);
  }

  let others = directive === 'merge' && isList(base) ? base : [];
  const named = over.flatMap((item, index) => {
    if (item === marker || item === null) return [];
    const [key] = keys;
    if (key !== undefined && (valueAt(item, key) ?? null) === null) {
      throw refusal([...path, index], `needs "${key}", by which its list is merged`, merging);
    }
    // Of repeated items, such as two env entries of one name, the last is the one that counts.
    const same = sameItems(others, item, keys);
    others = others.filter((other) => !same.includes(other));
    return mergeValue(same.at(-1), item, [...path, index], merging) ?? [];
  });
  return [...named, ...others];
}

/** A port that names no protocol is TCP, unless there is only one of its number. */
function sameItems(items: readonly Json[], wanted: Json, [key, second]: MergeKeys): Json[] {
  if (key === undefined) return items.filter((item) => item === wanted);
  const alike = items.filter((item) => valueAt(item, key) === valueAt(wanted, key));
  if (second === undefined || (alike.length === 1 && valueAt(wanted, second) === undefined)) return alike;
  const secondOf = (item: Json): Json | undefined =>
    valueAt(item, second) ?? (second === 'protocol' ? 'TCP' : undefined);
  return alike.filter((item) => secondOf(item) === secondOf(wanted));
}

function directiveOf(value: Json | undefined, path: FieldPath, merging: Merging): 'merge' | 'replace' | 'delete' {
  const directive = valueAt(value, DIRECTIVE) ?? 'merge';
  if (directive === 'merge' || directive === 'replace' || directive === 'delete') return directive;
  throw refusal([...path, DIRECTIVE], 'must be merge, replace or delete', merging);
}

function refusal(path: FieldPath, cause: string, { object, patch }: Merging, hint?: string): KplanError {
  const field = path.reduce<string>(
    (done, key) => (typeof key === 'number' ? `${done}[${key}]` : appendKey(done, key)),
    '',
  );
  const message = `cannot patch ${formatId(refOf(object))}: ${field} ${cause}`;
  return failure('patch-failed', message, { source: patch.locate(path), hint });
}
