import { memoize } from '../base/collections.js';
import { type FieldPath, isList, isObject, type Json, listAt, objectAt, valueAt } from '../base/json.js';

/** Fields that tell the items of a list apart, in the order in which they are tried. */
const ITEM_KEYS = ['name', 'mountPath', 'containerPort', 'port', 'topologyKey', 'ip'];

/** The field by which every item of each of these lists has a label of its own. */
export function itemKey(...lists: readonly (readonly Json[])[]): string | undefined {
  return ITEM_KEYS.find((key) =>
    lists.every((list) => {
      const labels = list.map((item) => valueAt(item, key));
      return (
        labels.every((label) => label != null && typeof label !== 'object') && new Set(labels).size === list.length
      );
    }),
  );
}

export function appendKey(path: string, key: string): string {
  if (!/^[\w-]+$/.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

/** The steps of a path as the plan prints it: `spec.containers[web].image`, `metadata.labels["a.b/c"]`. */
export function parseFieldPath(text: string): string[] {
  const steps = text.matchAll(/\["((?:[^"\\]|\\.)*)"\]|\[([^\]]*)\]|([^.[]+)/g);
  return Array.from(steps, ([, quoted, bracketed, plain]) =>
    quoted === undefined ? (bracketed ?? plain ?? '') : unquote(quoted),
  );
}

function unquote(text: string): string {
  try {
    return JSON.parse(`"${text}"`) as string;
  } catch {
    return text;
  }
}

/** Where one field is in each of two documents, whose lists may be in different orders. */
export interface Match {
  readonly left: FieldPath | undefined;
  readonly right: FieldPath | undefined;
}

/** Every field that `steps` names in either document. A step is a key, an item's label, an index or `*`. */
export function matchFields(steps: readonly string[], left: Json, right: Json): Match[] {
  let matches: Match[] = [{ left: [], right: [] }];
  for (const step of steps) {
    matches = matches.flatMap((match) => {
      const [a, b] = [match.left && valueAt(left, ...match.left), match.right && valueAt(right, ...match.right)];
      const key = itemKey(...[a, b].filter(isList));
      const labels = step === '*' ? [...new Set([...labelsOf(a, key), ...labelsOf(b, key)])] : [step];
      return labels
        .map((label) => ({ left: descend(match.left, a, label, key), right: descend(match.right, b, label, key) }))
        .filter((found) => found.left ?? found.right);
    });
  }
  return matches;
}

function labelsOf(value: Json | undefined, key: string | undefined): string[] {
  if (isList(value)) return value.map((item, index) => String(key ? valueAt(item, key) : index));
  return isObject(value) ? Object.keys(value) : [];
}

function descend(
  path: FieldPath | undefined,
  value: Json | undefined,
  label: string,
  key?: string,
): FieldPath | undefined {
  let step: string | number = label;
  if (isList(value)) {
    const index = labelsOf(value, key).indexOf(label);
    step = index < 0 ? Number(label) : index;
  }
  return path && valueAt(value, step) !== undefined ? [...path, step] : undefined;
}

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

/** A path into `object` as the plan prints it, with each item of a list under its label. */
export function formatFieldPath(path: FieldPath, object: Json): string {
  return path.reduce<string>((text, step, depth) => {
    if (typeof step === 'string') return appendKey(text, step);
    const list = listAt(object, ...path.slice(0, depth));
    return `${text}[${labelsOf(list, itemKey(list))[step] ?? step}]`;
  }, '');
}

/** Where the fields at these printed paths are in `object`. */
export function locateFields(paths: readonly string[], object: Json): FieldPath[] {
  return paths.flatMap((path) =>
    matchFields(parseFieldPath(path), object, {}).flatMap(({ left }) => (left ? [left] : [])),
  );
}

/**
 * The field that the server names as `spec.ports[1].name` or `data[a.b]`, as far as `object` has it. The server does not
 * quote keys with dots in them, so only the object can tell where one ends.
 */
export function locateCause(field: string, object: Json | undefined): FieldPath {
  const rest = field.replace(/^\./, '');
  const steps = isList(object) ? [...object.keys()] : Object.keys(objectAt(object)).sort((a, b) => b.length - a.length);
  for (const step of steps) {
    const spelt = [`[${step}]`, `${step}`].find(
      (text) => rest.startsWith(text) && /^([.[]|$)/.test(rest.slice(text.length)),
    );
    if (spelt) return [step, ...locateCause(rest.slice(spelt.length), valueAt(object, step))];
  }
  return [];
}

export function startsWith(path: FieldPath, prefix: FieldPath): boolean {
  return prefix.every((step, depth) => path[depth] === step);
}
