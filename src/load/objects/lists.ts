import { type FieldPath, isList, isObject, type Json, type JsonObject, listAt, valueAt } from '../../base/json.js';
import { builtinKind } from '../../kube/kinds.js';
import { refOf } from '../../model/id.js';

export interface Item {
  readonly value: Json;
  /** Where it is within its document. */
  readonly path: FieldPath;
}

/** The objects that a document stands for: itself, or the items of a `List` kind, however nested. */
export function* unpack(value: Json, path: FieldPath = []): Generator<Item> {
  if (!isObject(value) || !isListKind(value)) {
    yield { value, path };
    return;
  }
  // The server leaves `kind` and `apiVersion` off the items of a typed list.
  const implied = { apiVersion: value.apiVersion, kind: refOf(value).kind.replace(/List$/, '') };
  for (const [index, item] of listAt(value, 'items').entries()) {
    const isBare = isObject(item) && !item.kind && !item.apiVersion && implied.kind !== '';
    if (item !== null) yield* unpack(isBare ? { ...item, ...implied } : item, [...path, 'items', index]);
  }
}

/**
 * kubectl unpacks whatever has `items`, and so drops a named object whose `items` are empty. Here that one stays an
 * object, as does a custom kind whose `items` are plainly not manifests.
 */
function isListKind(manifest: JsonObject): boolean {
  const { items } = manifest;
  if (items !== null && !isList(items)) return false;
  const { group, kind, name } = refOf(manifest);
  const element = kind.replace(/List$/, '');
  if (element !== kind && (element === '' || name === '' || builtinKind({ group, kind: element }))) return true;
  return kind !== '' && !!items?.length && items.every((item) => isObject(valueAt(item, 'metadata')));
}
