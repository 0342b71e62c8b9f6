import { type JsonObject, objectsAt, textAt, valueAt } from '../../base/json.js';
import { builtinKind } from '../../kube/kinds.js';
import { formatKind, type GroupKind, type Ref, refOf, splitApiVersion } from '../../model/id.js';
import type { Document } from '../../model/resource.js';

/** A kind that an object in the input brings into being. */
export interface Definition extends GroupKind {
  readonly namespaced: boolean;
  /** Versions with no status subresource, in which `status` is a field like any other. */
  readonly plainStatus?: readonly string[];
}

export type Definitions = ReadonlyMap<string, Definition>;

const CONSTRAINTS = 'constraints.gatekeeper.sh';

const DEFINERS: ReadonlyMap<string, (manifest: JsonObject) => Definition[]> = new Map([
  ['CustomResourceDefinition.apiextensions.k8s.io', definedByCrd],
  ['ConstraintTemplate.templates.gatekeeper.sh', definedByTemplate],
  ['CompositeResourceDefinition.apiextensions.crossplane.io', definedByXrd],
]);

/** Well-known cluster-scoped kinds whose names do not give them away. */
const CLUSTER_GROUPS = [CONSTRAINTS, 'templates.gatekeeper.sh', 'pkg.crossplane.io', 'karpenter.sh'];
const CLUSTER_KINDS = /^Cluster[A-Z]|Clusterwide|Class$|^Composition$|^CompositeResourceDefinition$/;

export function definitionsIn(documents: readonly Document[]): Definitions {
  const found = documents.flatMap(({ manifest }) => DEFINERS.get(formatKind(refOf(manifest)))?.(manifest) ?? []);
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
    (!CLUSTER_GROUPS.includes(ref.group) && (ref.namespace !== undefined || !CLUSTER_KINDS.test(ref.kind)))
  );
}

export function hasPlainStatus(manifest: JsonObject, definitions: Definitions): boolean {
  const { version } = splitApiVersion(textAt(manifest, 'apiVersion') ?? '');
  return definitions.get(formatKind(refOf(manifest)))?.plainStatus?.includes(version) ?? false;
}

function definedByCrd(manifest: JsonObject): Definition[] {
  const plainStatus = objectsAt(manifest, 'spec', 'versions')
    .filter((version) => !valueAt(version, 'subresources', 'status'))
    .map((version) => textAt(version, 'name') ?? '');
  const namespaced = textAt(manifest, 'spec', 'scope') !== 'Cluster';
  return named(manifest, 'names').map((groupKind) => ({ ...groupKind, namespaced, plainStatus }));
}

function definedByTemplate(manifest: JsonObject): Definition[] {
  const kind = textAt(manifest, 'spec', 'crd', 'spec', 'names', 'kind');
  return kind ? [{ group: CONSTRAINTS, kind, namespaced: false }] : [];
}

/** A composite is cluster-scoped by default in Crossplane's v1, and namespaced from v2. A claim is always namespaced. */
function definedByXrd(manifest: JsonObject): Definition[] {
  const scope = textAt(manifest, 'spec', 'scope');
  const namespaced = scope ? scope === 'Namespaced' : !textAt(manifest, 'apiVersion')?.includes('/v1');
  return [
    ...named(manifest, 'names').map((groupKind) => ({ ...groupKind, namespaced })),
    ...named(manifest, 'claimNames').map((groupKind) => ({ ...groupKind, namespaced: true })),
  ];
}

function named(manifest: JsonObject, field: string): GroupKind[] {
  const [group, kind] = [textAt(manifest, 'spec', 'group'), textAt(manifest, 'spec', field, 'kind')];
  return group && kind ? [{ group, kind }] : [];
}
