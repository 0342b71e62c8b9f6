import { type FieldPath, isList, isObject, type Json } from '../base/json.js';
import { fieldsAt } from '../kube/field-path.js';
import type { Source } from '../model/diagnostic.js';
import type { Resource } from '../model/resource.js';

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
