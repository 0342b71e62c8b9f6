import { type FieldPath, isList, isObject, type Json, type JsonObject, valueAt } from '../base/json.js';
import { itemKey } from '../kube/field-path.js';

/** An empty value, which a manifest may hold only for someone else to fill. */
export function isEmpty(value: Json | undefined): boolean {
  return isList(value) || isObject(value) ? Object.keys(value).length === 0 : (value ?? '') === '';
}

/**
 * By the index of each live item, that of the manifest's item for it. Items with no name are paired by likeness and
 * not by position, so that what was written into one does not pass to its neighbour when the list is edited.
 */
export function pairItems(wanted: readonly Json[], live: readonly Json[]): Map<number, number> {
  const key = itemKey(wanted, live);
  const likeness = (item: Json, other: Json): number =>
    key ? Number(valueAt(item, key) === valueAt(other, key)) : likenessOf(item, other);
  const candidates = wanted
    .flatMap((item, index) => live.map((other, at) => ({ index, at, score: likeness(item, other) })))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || Math.abs(a.index - a.at) - Math.abs(b.index - b.at));
  const [pairs, taken] = [new Map<number, number>(), new Set<number>()];
  for (const { index, at } of candidates) {
    if (pairs.has(at) || taken.has(index)) continue;
    pairs.set(at, index);
    taken.add(index);
  }
  return pairs;
}

/** Above 0 if the live item has some of the values that the manifest's sets, and differs in no more of them. */
function likenessOf(item: Json, live: Json): number {
  let [same, different] = [0, 0];
  const count = (value: Json | undefined, other: Json | undefined): void => {
    if (isEmpty(value) || other === undefined) return;
    if (isObject(value) || isList(value)) {
      for (const [key, member] of Object.entries(value)) count(member, valueAt(other, key));
    } else if (value === other) same++;
    else different++;
  };
  count(item, live);
  return same > 0 || isEmpty(item) ? same - different + 1 : 0;
}

/** Finds where a field of the live object belongs in the manifest, if each list item on the way to it is there. */
export function placesIn(manifest: JsonObject, live: JsonObject): (actual: FieldPath) => FieldPath | undefined {
  const paired = new Map<readonly Json[], Map<number, number>>();
  return (actual) => {
    const place: (string | number)[] = [];
    for (const [depth, step] of actual.entries()) {
      let next: string | number | undefined = step;
      if (typeof step === 'number') {
        const [wanted, items] = [valueAt(manifest, ...place), valueAt(live, ...actual.slice(0, depth))];
        if (!isList(wanted) || !isList(items)) return undefined;
        if (!paired.has(items)) paired.set(items, pairItems(wanted, items));
        next = paired.get(items)?.get(step);
      }
      if (next === undefined) return undefined;
      place.push(next);
    }
    return place;
  };
}

/** Finds what the manifest has in the place of a field of the live object. */
export function valuesIn(manifest: JsonObject, live: JsonObject): (actual: FieldPath) => Json | undefined {
  const placeOf = placesIn(manifest, live);
  return (actual) => {
    const place = placeOf(actual);
    return place && valueAt(manifest, ...place);
  };
}
