import { type JsonObject, textAt } from '../base/json.js';

export interface GroupKind {
  /** Empty for the core group. */
  readonly group: string;
  readonly kind: string;
}

/** What identifies an object in a cluster. It has no version, since every version shows the same object. */
export interface Ref extends GroupKind {
  /** Absent for a cluster-scoped object. */
  readonly namespace?: string;
  readonly name: string;
}

/** `Kind[.group]`. */
export function formatKind({ group, kind }: GroupKind): string {
  return group ? `${kind}.${group}` : kind;
}

/** `Kind[.group]/[namespace/]name`. */
export function formatId(ref: Ref): string {
  return `${formatKind(ref)}/${ref.namespace ? `${ref.namespace}/` : ''}${ref.name}`;
}

export function parseKind(text: string): GroupKind {
  const dot = text.indexOf('.');
  return dot < 0 ? { group: '', kind: text } : { group: text.slice(dot + 1), kind: text.slice(0, dot) };
}

/** The inverse of `formatId`, for full ids only. What people type goes through `matchId`. */
export function parseId(id: string): Ref {
  const [kind = '', first = '', second] = id.split('/');
  return second === undefined
    ? { ...parseKind(kind), name: first }
    : { ...parseKind(kind), namespace: first, name: second };
}

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: slash < 0 ? '' : apiVersion.slice(0, slash), version: apiVersion.slice(slash + 1) };
}

/** The identity that an object states about itself. */
export function refOf(object: JsonObject): Ref {
  return {
    group: splitApiVersion(textAt(object, 'apiVersion') ?? '').group,
    kind: textAt(object, 'kind') ?? '',
    namespace: textAt(object, 'metadata', 'namespace') || undefined,
    name: textAt(object, 'metadata', 'name') ?? '',
  };
}

/** A barrier has a label, such as `wave -1`, where an object has an id. */
export function isBarrier(id: string): boolean {
  return !id.includes('/');
}

/** A release's `namespace/name` for the label of a barrier, which can hold no `/`. */
export function formatRelease(release: string): string {
  return release.split('/').reverse().join(' in ');
}
