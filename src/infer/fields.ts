import { isList, type Json, valueAt } from '../model/json.js';

/** The values at a dotted path, such as `spec.rules.host`. Every item of a list on the way is followed. */
export function valuesAt(root: Json | undefined, path: string): Json[] {
  let values: (Json | undefined)[] = [root];
  for (const key of path.split('.')) {
    values = values.flatMap((value) => {
      const child = valueAt(value, key) ?? [];
      return isList(child) ? child : [child];
    });
    if (values.length === 0) break;
  }
  return values as Json[];
}

export function namesAt(root: Json | undefined, path: string): string[] {
  return valuesAt(root, path).filter((value): value is string => typeof value === 'string' && value !== '');
}
