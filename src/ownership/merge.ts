import type { FieldPath, Json, JsonObject } from '../base/json.js';
import { canonicalJson, isList, isObject, objectAt, objectsAt, valueAt, withValue } from '../base/json.js';
import { locateFields, startsWith } from '../kube/field-path.js';
import { namesItem, unionOfFields } from '../kube/managed-fields.js';
import { mergePatch } from '../kube/merge-patch.js';
import type { Rewrite } from '../model/work.js';
import { MANAGER } from './marks.js';

/** A field that the result has only because the live object has it. */
export interface Remnant {
  readonly inLive: FieldPath;
  readonly inResult: FieldPath;
}

export interface Merged {
  readonly object: JsonObject;
  readonly remnants: readonly Remnant[];
}

/** The field sets, at one place in an object, of kplan, of the managers that are dropped, and of the rest. */
interface Claims {
  readonly ours: readonly JsonObject[];
  readonly dropped: readonly JsonObject[];
  readonly others: readonly JsonObject[];
}

export const RESTARTED_AT = 'spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]';

/** Controllers and `kubectl rollout restart` write these under the same name as a deployment tool writes the rest. */
const ALWAYS_SPARED = ['status', 'metadata.finalizers', RESTARTED_AT];

/**
 * What server-side apply would make of `body` and `live` if the dropped managers' fields were kplan's. It is done here
 * for the updates that the server cannot merge. `managedFields` say which lists have keys and which maps are atomic.
 */
export function mergeLocally(live: JsonObject, body: JsonObject, { drops, spare = [], clear = [] }: Rewrite): Merged {
  const [spared, cleared] = [[...ALWAYS_SPARED, ...spare], clear].map(
    (paths) => new Set(locateFields(paths, live).map(String)),
  );
  const remnants: Remnant[] = [];

  const merge = (
    actual: Json | undefined,
    wanted: Json | undefined,
    given: Claims,
    place: Remnant,
  ): Json | undefined => {
    if (actual === undefined || wanted === null) return wanted;
    if (cleared?.has(String(place.inLive))) return wanted;
    const claims = spared?.has(String(place.inLive))
      ? { ...given, dropped: [], others: [...given.others, ...given.dropped] }
      : given;
    if (wanted === undefined) {
      const fate = fateOf(claims, typeof place.inLive.at(-1) === 'number', hasSparedWithin(place.inLive));
      if (fate === 'stays') remnants.push(place);
      if (fate !== 'in part') return fate === 'stays' ? actual : undefined;
    }
    const sets = Object.values(claims).flat() as JsonObject[];
    if (sets.length > 0 && sets.every(isLeaf)) return wanted;
    if (isObject(actual) && !isList(wanted) && (wanted === undefined || isObject(wanted))) {
      const keys = new Set([...Object.keys(actual), ...Object.keys(wanted ?? {})]);
      const entries = [...keys].map((key) => {
        const inner = { inLive: [...place.inLive, key], inResult: [...place.inResult, key] };
        return [key, merge(actual[key], wanted?.[key], within(claims, `f:${key}`), inner)];
      });
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    }
    const members = sets.flatMap(Object.keys).filter((member) => /^[kv]:/.test(member));
    if (!isList(actual) || members.length === 0 || (wanted !== undefined && !isList(wanted))) return wanted;
    const items: Json[] = [];
    for (const { index, item } of mergeOrder(actual, wanted ?? [], members)) {
      const member = members.find((name) => namesItem(name, actual[index])) ?? '';
      const inner = { inLive: [...place.inLive, index], inResult: [...place.inResult, items.length] };
      const merged = merge(actual[index], item, within(claims, member), inner);
      if (merged !== undefined) items.push(merged);
    }
    return items;
  };
  const sparedPaths = locateFields([...ALWAYS_SPARED, ...spare], live);
  const hasSparedWithin = (path: FieldPath): boolean =>
    sparedPaths.some((inner) => inner.length > path.length && startsWith(inner, path));

  const entries = objectsAt(live, 'metadata', 'managedFields');
  const setsOf = (chosen: (manager: string) => boolean): JsonObject[] =>
    entries.filter(({ manager }) => chosen(String(manager))).map(fieldSetOf);
  const claims = {
    ours: setsOf((manager) => manager === MANAGER),
    dropped: setsOf((manager) => drops.includes(manager)),
    others: setsOf((manager) => manager !== MANAGER && !drops.includes(manager)),
  };
  return { object: merge(live, body, claims, { inLive: [], inResult: [] }) as JsonObject, remnants };
}

/** Whoever applies a Secret's `stringData` is recorded as holding that, though the keys are stored in `data`. */
function fieldSetOf(entry: JsonObject): JsonObject {
  const set = objectAt(entry, 'fieldsV1');
  return set['f:stringData'] ? unionOfFields(set, { 'f:data': set['f:stringData'] }) : set;
}

/** What becomes of a field that the body lacks. A map stays for what others hold in it, and an item only if they hold it. */
function fateOf({ ours, dropped, others }: Claims, isItem: boolean, hasSpared: boolean): 'stays' | 'goes' | 'in part' {
  if (ours.length + dropped.length === 0 || others.some((set) => isLeaf(set) || (isItem && '.' in set))) return 'stays';
  return hasSpared || (others.length > 0 && !isItem) ? 'in part' : 'goes';
}

function isLeaf(set: JsonObject): boolean {
  return Object.keys(set).length === 0;
}

function within({ ours, dropped, others }: Claims, member: string): Claims {
  const inner = (sets: readonly JsonObject[]): JsonObject[] => sets.map((set) => set[member]).filter(isObject);
  return { ours: inner(ours), dropped: inner(dropped), others: inner(others) };
}

/** The wanted items in their order, each with its live index or -1, and each other live item after the one before it. */
function mergeOrder(
  actual: readonly Json[],
  wanted: readonly Json[],
  members: readonly string[],
): { index: number; item?: Json }[] {
  const keyed = members.filter((member) => member.startsWith('k:'));
  const keys = [...new Set(keyed.flatMap((member) => Object.keys(JSON.parse(member.slice(2)))))];
  // A key that the manifest leaves out has a default.
  const keyOf = (item: Json, key: string, live: Json): Json | undefined =>
    valueAt(item, key) ?? (key === 'protocol' ? 'TCP' : valueAt(live, key));
  const isSame = (item: Json, live: Json): boolean =>
    keys.length === 0
      ? item === live
      : keys.some((key) => valueAt(item, key) != null) &&
        keys.every((key) => keyOf(item, key, live) === keyOf(live, key, live));
  const pairs: { index: number; item?: Json }[] = wanted.map((item) => ({
    item,
    index: actual.findIndex((live) => isSame(item, live)),
  }));
  for (const [index, live] of actual.entries()) {
    if (wanted.some((item) => isSame(item, live))) continue;
    pairs.splice(pairs.findLastIndex((pair) => pair.index >= 0 && pair.index < index) + 1, 0, { index });
  }
  return pairs;
}

/** All that these managers hold, as one field set. */
export function fieldsOfManagers(live: JsonObject, managers: readonly string[]): JsonObject {
  return objectsAt(live, 'metadata', 'managedFields')
    .filter(({ manager, subresource }) => managers.includes(String(manager)) && subresource !== 'status')
    .map(fieldSetOf)
    .reduce(unionOfFields, {});
}

/** Whether the managers that a rewrite drops have set fields since it was planned, which would then go unseen. */
export function dropsMoreThanReviewed(live: JsonObject, { drops, reviewed }: Rewrite): boolean {
  const now = reviewed && unionOfFields(reviewed, fieldsOfManagers(live, drops));
  return canonicalJson(now) !== canonicalJson(reviewed);
}

/** Whether a rewrite removes what an apply would leave. */
export function removesAny({ drops, clear = [] }: Rewrite): boolean {
  return drops.length + clear.length > 0;
}

/** The merge patch that carries out a rewrite, and the merge that it comes from. */
export function rewritePatch(
  live: JsonObject,
  body: JsonObject,
  rewrite: Rewrite,
): Merged & { readonly patch: JsonObject } {
  const merged = mergeLocally(live, body, rewrite);
  const relabelled = objectsAt(live, 'metadata', 'managedFields').map((entry) => ({
    ...entry,
    apiVersion: live.apiVersion,
  }));
  const patch = mergePatch(live, merged.object);
  return { ...merged, patch: rewrite.relabel ? withValue(patch, ['metadata', 'managedFields'], relabelled) : patch };
}
