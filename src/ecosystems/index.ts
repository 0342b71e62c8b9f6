import { compareText } from '../base/collections.js';
import { type JsonObject, textsAt } from '../base/json.js';
import { type DefinedKind, definedByCrd } from '../kube/defined-kinds.js';
import { isKind } from '../kube/kinds.js';
import { type GroupKind, refOf } from '../model/id.js';
import * as all from './all.js';
import type { Ecosystem, KindFacts } from './format.js';

let sorted: readonly Ecosystem[] | undefined;
const entriesByKind = new Map<string, readonly KindFacts[]>();

/** Joins one list from every project, by the projects' names, since bundlers differ on the order of exports. */
export function fromEcosystems<Item>(list: (ecosystem: Ecosystem) => readonly Item[] | undefined): Item[] {
  sorted ??= Object.entries(all)
    .sort(([a], [b]) => compareText(a, b))
    .map(([, ecosystem]) => ecosystem);
  return sorted.flatMap((ecosystem) => list(ecosystem) ?? []);
}

/** What the projects say of a kind under one heading, such as `health`: one item for each entry that has it. */
export function factsOf<Key extends keyof KindFacts>(
  { group, kind }: GroupKind,
  key: Key,
): NonNullable<KindFacts[Key]>[] {
  let entries = entriesByKind.get(`${group}/${kind}`);
  if (!entries) {
    const patterns = [group, group.replace(/^[^.]+/, '*'), '*'];
    entries = fromEcosystems(({ kinds }) => kinds).filter(
      (entry) =>
        [entry.group].flat().some((pattern) => patterns.includes(pattern)) && (entry.kinds?.includes(kind) ?? true),
    );
    entriesByKind.set(`${group}/${kind}`, entries);
  }
  return entries.map((entry) => entry[key]).filter((fact) => fact !== undefined);
}

type Trait = 'clusterScoped' | 'clusterScopedByDefault' | 'decryptedInCluster' | 'scalesToZero';

export function hasTrait(kind: GroupKind, trait: Trait): boolean {
  return factsOf(kind, trait).length > 0;
}

/** The kinds that a cluster serves once it has this object: a CRD, or something whose controller makes a CRD. */
export function definedKinds(manifest: JsonObject): DefinedKind[] {
  const ref = refOf(manifest);
  if (isKind(ref, 'CustomResourceDefinition.apiextensions.k8s.io')) return definedByCrd(manifest);
  return factsOf(ref, 'defines').flatMap((defines) => defines(manifest));
}

/** What controllers delete along with a live object, each with the finalizer that shows it. */
export function cascadesOf(live: JsonObject): { finalizer: string; deletes: string }[] {
  const finalizers = textsAt(live, 'metadata', 'finalizers');
  return fromEcosystems(({ cascades }) => cascades).flatMap(({ finalizer: pattern, deletes, when }) => {
    const finalizer = finalizers.find((name) => pattern.test(name));
    return finalizer && (when?.(live) ?? true) ? { finalizer, deletes } : [];
  });
}
