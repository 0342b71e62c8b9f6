import { compareText, groupBy } from '../base/collections.js';
import { definedKinds } from '../ecosystems/index.js';
import type { DefinedKind } from '../kube/defined-kinds.js';
import { builtinKind, pluralOf } from '../kube/kinds.js';
import { formatId, formatKind, type GroupKind, parseKind } from '../model/id.js';
import type { Resource } from '../model/resource.js';

export interface KindDefinition extends DefinedKind {
  /** The CRD, or what makes it. */
  readonly definer: Resource;
}

/** The input, indexed. Every list is in the order of ids, so nothing that is built on it varies with file order. */
export interface Catalog {
  readonly resources: readonly Resource[];
  readonly byId: ReadonlyMap<string, Resource>;
  /** By `Kind[.group]`. */
  readonly byKind: ReadonlyMap<string, readonly Resource[]>;
  /** The resources whose kind is not built in. */
  readonly custom: readonly Resource[];
  /** By `Kind.group`. */
  readonly definitions: ReadonlyMap<string, readonly KindDefinition[]>;
  /** The definitions that are CRDs themselves. */
  readonly crds: readonly KindDefinition[];
  readonly ofKind: (...kinds: string[]) => Resource[];
  readonly find: (kind: string, namespace: string | undefined, name: string) => Resource | undefined;
  /** The resources of any kind with this name, in a namespace or else cluster-scoped. */
  readonly named: (namespace: string | undefined, name: string) => readonly Resource[];
  readonly plural: (kind: GroupKind) => string;
  /** Undefined when neither Kubernetes nor the input knows the kind. */
  readonly isNamespaced: (kind: GroupKind) => boolean | undefined;
}

export function catalogOf(input: readonly Resource[]): Catalog {
  const applied = input
    .filter((resource) => resource.directives.mode !== 'skip')
    .sort((a, b) => compareText(a.id, b.id));
  const byId = new Map(applied.map((resource) => [resource.id, resource]));
  const resources = [...byId.values()];
  const byKind = groupBy(resources, ({ ref }) => formatKind(ref));
  const defined = resources.flatMap((definer) => definedKinds(definer.manifest).map((kind) => ({ ...kind, definer })));
  const definitions = groupBy(defined, formatKind);
  let byName: Map<string, Resource[]> | undefined;

  return {
    resources,
    byId,
    byKind,
    custom: resources.filter(({ ref }) => !builtinKind(ref)),
    definitions,
    crds: defined.filter(({ definer }) => builtinKind(definer.ref)),
    ofKind: (...kinds) => kinds.flatMap((kind) => byKind.get(kind) ?? []),
    find: (kind, namespace, name) => byId.get(formatId({ ...parseKind(kind), namespace, name })),
    named: (namespace, name) => {
      byName ??= groupBy(resources, ({ ref }) => `${ref.namespace ?? ''}/${ref.name}`);
      return byName.get(`${namespace ?? ''}/${name}`) ?? [];
    },
    plural: (kind) => definitions.get(formatKind(kind))?.[0]?.plural ?? pluralOf(kind),
    isNamespaced: (kind) => {
      const key = formatKind(kind);
      const example = byKind.get(key)?.[0];
      if (example) return example.ref.namespace !== undefined;
      return (builtinKind(kind) ?? definitions.get(key)?.[0])?.namespaced;
    },
  };
}
