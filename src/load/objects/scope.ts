import { type JsonObject, textAt } from '../../base/json.js';
import { definedKinds, hasTrait } from '../../ecosystems/index.js';
import type { DefinedKind } from '../../kube/defined-kinds.js';
import { builtinKind } from '../../kube/kinds.js';
import { formatKind, type GroupKind, type Ref, refOf, splitApiVersion } from '../../model/id.js';
import type { Document } from '../../model/resource.js';

/** The kinds that the input defines, by `Kind.group`. */
export type Definitions = ReadonlyMap<string, DefinedKind>;

/** Names that cluster-scoped kinds tend to have. */
const CLUSTER_KINDS = /^Cluster[A-Z]|Clusterwide|Class$/;

export function definitionsIn(documents: readonly Document[]): Definitions {
  const found = documents.flatMap(({ manifest }) => definedKinds(manifest));
  return new Map(found.map((definition) => [formatKind(definition), definition]));
}

/** The input knows best, since it may be about to change the cluster; the guess serves when there is no cluster. */
export function isNamespacedKind(
  ref: Ref,
  definitions: Definitions,
  discovered?: (groupKind: GroupKind) => boolean | undefined,
): boolean {
  return (
    definitions.get(formatKind(ref))?.namespaced ??
    discovered?.({ group: ref.group, kind: ref.kind }) ??
    builtinKind(ref)?.namespaced ??
    !seemsClusterScoped(ref)
  );
}

function seemsClusterScoped(ref: Ref): boolean {
  if (hasTrait(ref, 'clusterScoped')) return true;
  return ref.namespace === undefined && (hasTrait(ref, 'clusterScopedByDefault') || CLUSTER_KINDS.test(ref.kind));
}

export function hasPlainStatus(manifest: JsonObject, definitions: Definitions): boolean {
  const { version } = splitApiVersion(textAt(manifest, 'apiVersion') ?? '');
  return definitions.get(formatKind(refOf(manifest)))?.plainStatus?.includes(version) ?? false;
}
