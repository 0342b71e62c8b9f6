import { type FieldPath, isObject, type Json, type JsonObject, objectAt, objectsAt, valueAt } from '../base/json.js';

/** How a manager holds a field: by name, as part of an atomic list or map around it, or not at all. */
type Hold = 'exact' | 'within' | undefined;

/** The field managers of the field at `path` in `live`. With `exactly`, holding an atomic whole does not count. */
export function managersOf(live: JsonObject, path: FieldPath, exactly = false): string[] {
  return objectsAt(live, 'metadata', 'managedFields')
    .filter((entry) => {
      const hold = holdOf(objectAt(entry, 'fieldsV1'), live, path);
      return exactly ? hold === 'exact' : hold !== undefined;
    })
    .map(({ manager }) => String(manager));
}

function holdOf(fields: JsonObject, live: JsonObject, path: FieldPath): Hold {
  let set = fields;
  let value: Json | undefined = live;
  for (const [depth, key] of path.entries()) {
    if (depth > 0 && Object.keys(set).length === 0) return 'within';
    value = valueAt(value, key);
    const member = typeof key === 'string' ? `f:${key}` : Object.keys(set).find((name) => namesItem(name, value));
    const next = member === undefined ? undefined : valueAt(set, member);
    if (!isObject(next)) return undefined;
    set = next;
  }
  return 'exact';
}

/** A list's item is `k:` and its key fields, or in a set `v:` and its value. */
export function namesItem(member: string, item: Json | undefined): boolean {
  if (member.startsWith('v:')) return member.slice(2) === JSON.stringify(item);
  if (!member.startsWith('k:')) return false;
  return Object.entries(JSON.parse(member.slice(2)) as JsonObject).every(
    ([key, value]) => valueAt(item, key) === value,
  );
}

export function unionOfFields(a: JsonObject, b: JsonObject): JsonObject {
  const union: Record<string, Json | undefined> = { ...a };
  for (const [member, set] of Object.entries(b)) {
    const other = union[member];
    union[member] = isObject(other) && isObject(set) ? unionOfFields(other, set) : set;
  }
  return union;
}
