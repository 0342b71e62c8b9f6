import { append } from '../base/collections.js';
import { type JsonObject, objectsAt, textAt } from '../base/json.js';
import { formatKind, type GroupKind, parseId } from '../model/id.js';
import { isKind } from './kinds.js';
import { uidOf } from './objects.js';

/** An object by its id. Without `live` its owners, and the kinds that it defines, are unknown. */
export interface KnownObject {
  readonly resource: string;
  readonly live?: JsonObject;
}

/** The kinds that exist only as long as an object does. `ecosystems/` knows which objects define any. */
export type KindsOf = (live: JsonObject) => readonly GroupKind[];

/** What goes when an object is deleted: a Namespace's contents, the objects of these kinds, and all that it owns. */
export interface Extent {
  readonly namespace?: string;
  readonly kinds: readonly GroupKind[];
  readonly uid?: string;
}

export function extentOf({ resource, live }: KnownObject, kindsOf: KindsOf): Extent {
  const ref = parseId(resource);
  const namespace = isKind(ref, 'Namespace') ? ref.name : undefined;
  return { namespace, kinds: live ? kindsOf(live) : [], uid: uidOf(live) };
}

export interface Contained<Container> {
  readonly container: Container;
  readonly by: 'namespace' | 'crd' | 'owner';
}

/** The one answer to "does deleting A take B along?". Gives, for any B, those of `candidates` that directly would. */
export function containersAmong<Container extends KnownObject>(
  candidates: Iterable<Container>,
  kindsOf: KindsOf,
): (object: KnownObject) => Contained<Container>[] {
  const index = new Map<string, Contained<Container>[]>();
  for (const container of candidates) {
    const { namespace, kinds, uid } = extentOf(container, kindsOf);
    if (namespace) append(index, `namespace ${namespace}`, { container, by: 'namespace' });
    for (const kind of kinds) append(index, `kind ${formatKind(kind)}`, { container, by: 'crd' });
    if (uid) append(index, `owner ${uid}`, { container, by: 'owner' });
  }
  return ({ resource, live }) => {
    const ref = parseId(resource);
    const owners = ownerUids(live).map((uid) => `owner ${uid}`);
    return [`namespace ${ref.namespace ?? ''}`, `kind ${formatKind(ref)}`, ...owners].flatMap(
      (key) => index.get(key) ?? [],
    );
  };
}

export function ownersOf(live: JsonObject | undefined): JsonObject[] {
  return objectsAt(live, 'metadata', 'ownerReferences');
}

/** What the object is deleted with: its owners and, for a token, its ServiceAccount. */
export function ownerUids(live: JsonObject | undefined): string[] {
  const account =
    live?.kind === 'Secret' && textAt(live, 'metadata', 'annotations', 'kubernetes.io/service-account.uid');
  return [...ownersOf(live).map(({ uid }) => String(uid)), ...(account ? [account] : [])];
}

/** By the UID of each owner. */
export function dependentsAmong(objects: readonly JsonObject[]): Map<string, JsonObject[]> {
  const dependents = new Map<string, JsonObject[]>();
  for (const object of objects) for (const uid of ownerUids(object)) append(dependents, uid, object);
  return dependents;
}

/** The UIDs of the object's owners, and of theirs as far as `byUid` has them, the nearest first. */
export function ancestorsOf(live: JsonObject, byUid: ReadonlyMap<string | undefined, JsonObject>): string[] {
  const uids = new Set(ownerUids(live));
  // The loop also visits what it adds.
  for (const uid of uids) for (const owner of ownerUids(byUid.get(uid))) uids.add(owner);
  return [...uids];
}
