import type { Seen } from './evidence.js';

/** What Kubernetes deletes with an object: a Namespace's contents, a CRD's objects, and dependents, at any depth. */
export function takenAlong(deleted: Seen, objects: readonly Seen[]): Seen[] {
  const gone = new Map([[deleted.uid, deleted]]);
  // A Map's iterator also visits what is added on the way.
  for (const { kind, name } of gone.values()) {
    for (const object of objects) {
      const inside =
        (kind === 'Namespace' && object.namespace === name) ||
        (kind === 'CustomResourceDefinition' && object.definedBy === name);
      const orphaned = object.owners.length > 0 && object.owners.every((uid) => gone.has(uid));
      if (inside || orphaned) gone.set(object.uid, object);
    }
  }
  return [...gone.values()].slice(1);
}
