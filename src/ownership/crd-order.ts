// A CRD has no version of its own, so two definitions of one are ordered by what each has that the other lacks.
import { isList, isObject, type Json, type JsonObject, objectAt, objectsAt, valueAt } from '../base/json.js';

const KEEPS_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';

/** Whether writing `next` over `old` would be a downgrade. Objects of other kinds have no order, so any change may be. */
export function isDowngrade(old: JsonObject, next: JsonObject): boolean {
  if (old.kind !== 'CustomResourceDefinition') return !isWithin(next, old);
  const losesPart = (version: JsonObject): boolean => {
    const kept = versionsOf(next).find(({ name }) => name === version.name);
    if (!kept || (version.served === true && kept.served !== true)) return true;
    return isNarrower(schemaOf(version), schemaOf(kept));
  };
  // A later release of a chart drops its early API versions, so one that brings them back is older.
  const served = (crd: JsonObject): string[] =>
    versionsOf(crd).flatMap(({ name, served }) => (served ? rankOf(name) : []));
  const isRetired = (rank: string): boolean => served(old).every((other) => isLower(rank, other));
  const stored = (crd: JsonObject): string => rankOf(versionsOf(crd).find(({ storage }) => storage)?.name);
  return (
    versionsOf(old).some(losesPart) ||
    (served(old).length > 0 && served(next).some(isRetired)) ||
    isLower(stored(next), stored(old)) ||
    hasLowerVersionMark(old, next)
  );
}

/** Whether `next` adds to `old`, and takes nothing away. */
export function isUpgrade(old: JsonObject, next: JsonObject): boolean {
  return old.kind === 'CustomResourceDefinition' && isDowngrade(next, old) && !isDowngrade(old, next);
}

/** The first definition that none of the later ones upgrades. */
export function newestOf<T>(definitions: readonly T[], manifestOf: (definition: T) => JsonObject): T {
  return definitions.reduce((best, other) => (isUpgrade(manifestOf(best), manifestOf(other)) ? other : best));
}

/** Whether the live value has all that the manifest's says. The server stores no empty value of most fields. */
export function isWithin(wanted: Json | undefined, live: Json | undefined): boolean {
  if (isObject(wanted)) return Object.entries(wanted).every(([key, value]) => isWithin(value, valueAt(live, key)));
  if (!isList(wanted)) return wanted === live || wanted == null || (!wanted && live === undefined);
  const items = isList(live) ? live : [];
  return wanted.length === items.length && wanted.every((item, index) => isWithin(item, items[index]));
}

function versionsOf(crd: JsonObject): JsonObject[] {
  return objectsAt(crd, 'spec', 'versions');
}

function schemaOf(version: JsonObject): JsonObject {
  return objectAt(version, 'schema', 'openAPIV3Schema');
}

/** Whether the next schema lacks a field of the old one, or a value of one of its enums. */
function isNarrower(old: JsonObject, next: JsonObject): boolean {
  if (old[KEEPS_UNKNOWN] === true && next[KEEPS_UNKNOWN] !== true) return true;
  const [before, after] = [old.enum, next.enum];
  if (isList(before) && isList(after) && before.some((value) => !after.some((other) => isWithin(value, other))))
    return true;
  const fields = Object.keys(objectAt(old, 'properties')).map((key) => ['properties', key]);
  return [...fields, ['items'], ['additionalProperties']].some(
    (path) =>
      valueAt(old, ...path) && (!valueAt(next, ...path) || isNarrower(objectAt(old, ...path), objectAt(next, ...path))),
  );
}

/** A text that sorts API versions by age: `v1alpha1`, `v1beta1`, `v1`, `v2alpha1`. */
function rankOf(name: Json | undefined): string {
  const [, major = '0', stage = 'stable', minor = '0'] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(String(name)) ?? [];
  return `${major} ${stage} ${minor}`;
}

function isLower(a: string, b: string): boolean {
  return a.localeCompare(b, 'en', { numeric: true }) < 0;
}

/** Many projects stamp their CRDs, as with `app.kubernetes.io/version` or `operator.prometheus.io/version`. */
function hasLowerVersionMark(old: JsonObject, next: JsonObject): boolean {
  const numberIn = (value: Json | undefined): string | undefined => /^v?(\d+(?:\.\d+)+)/.exec(String(value))?.[1];
  return ['labels', 'annotations'].some((field) =>
    Object.entries(objectAt(old, 'metadata', field)).some(([key, value]) => {
      const [before, after] = [numberIn(value), numberIn(valueAt(next, 'metadata', field, key))];
      return key.endsWith('version') && before !== undefined && after !== undefined && isLower(after, before);
    }),
  );
}
