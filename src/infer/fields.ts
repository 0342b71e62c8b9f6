import { memoize } from '../base/collections.js';
import { isList, type Json, valueAt } from '../base/json.js';
import { parseFieldPath } from '../kube/field-path.js';

/** Paths come from kplan's own tables, so there are few. */
const stepsOf = memoize(parseFieldPath);

/** The values at a path, such as `spec.rules.host`. Every item of a list on the way is followed. */
export function valuesAt(root: Json | undefined, path: string): Json[] {
  return follow(root, stepsOf(path));
}

/** Like `valuesAt`, with the map that holds each value. */
export function fieldsAt(root: Json, path: string): { parent: Json; key: string; value: Json }[] {
  const steps = stepsOf(path);
  const key = steps.at(-1) ?? '';
  return follow(root, steps.slice(0, -1)).flatMap((parent) =>
    follow(parent, [key]).map((value) => ({ parent, key, value })),
  );
}

function follow(root: Json | undefined, steps: readonly string[]): Json[] {
  let values: (Json | undefined)[] = [root];
  for (const key of steps) {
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
