import { memoize } from '../base/collections.js';
import { type FieldPath, isList, isObject, type Json, valueAt } from '../base/json.js';
import { parseFieldPath } from '../kube/field-path.js';
import type { Source } from '../model/diagnostic.js';
import type { Resource } from '../model/resource.js';

/** Paths come from kplan's own tables, so there are few. */
const stepsOf = memoize(parseFieldPath);

/** A value, with the map and key that hold it, or that hold the list that it is in. */
type Field = { parent: Json; key: string; value: Json };

/** The fields at a path, such as `spec.rules.host`. Every item of a list on the way is followed. */
export function fieldsAt(root: Json, path: string): Field[] {
  let fields: Field[] = [{ parent: root, key: '', value: root }];
  for (const key of stepsOf(path)) {
    fields = fields.flatMap(({ value: parent }) => {
      const child = valueAt(parent, key) ?? [];
      return (isList(child) ? child : [child]).map((value) => ({ parent, key, value }));
    });
  }
  return fields;
}

export function valuesAt(root: Json, path: string): Json[] {
  return fieldsAt(root, path).map(({ value }) => value);
}

export function namesAt(root: Json, path: string): string[] {
  return valuesAt(root, path).filter((value): value is string => typeof value === 'string' && value !== '');
}

/** Finds a field's line only when someone asks, since that costs far more than inferring the edge. */
export type Locate = () => Source;

/** The source line of `part`, which is a map within the manifest, or of the field at `rest` below it. */
export function locator(resource: Resource, part: Json | undefined, ...rest: FieldPath): Locate {
  return () => {
    const path = pathTo(part, resource.manifest);
    return path ? resource.locate([...path, ...rest]) : resource.source;
  };
}

function pathTo(part: Json | undefined, node: Json | undefined): FieldPath | undefined {
  if (!isList(node) && !isObject(node)) return undefined;
  if (node === part) return [];
  for (const [key, child] of isList(node) ? node.entries() : Object.entries(node)) {
    const rest = pathTo(part, child);
    if (rest) return [key, ...rest];
  }
  return undefined;
}
