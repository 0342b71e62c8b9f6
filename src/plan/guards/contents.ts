import pMap from 'p-map';
import { isList, isObject, type Json, type JsonObject, objectsAt, textAt } from '../../base/json.js';
import { definedKinds, fromEcosystems } from '../../ecosystems/index.js';
import { faultOf, isAnswer } from '../../kube/api-error.js';
import { extentOf } from '../../kube/containment.js';
import { preferredKinds, served } from '../../kube/discovery.js';
import type { ClusterReader, ServedKind } from '../../model/cluster.js';
import { formatId, formatKind, refOf } from '../../model/id.js';

export interface Contents {
  readonly objects: readonly JsonObject[];
  /** Kinds that could not be listed, so that nothing is known of them. */
  readonly unreadable: readonly string[];
}

/** Records of what happened, and leader elections: nobody's data. */
const EPHEMERAL = ['Event', 'Event.events.k8s.io', 'Lease.coordination.k8s.io'];

/** What Kubernetes puts in every Namespace. */
const IN_EVERY_NAMESPACE = ['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'];

/** The metadata of all that the server deletes with a Namespace or a CRD. Undefined for any other object. */
export async function contentsOf(cluster: ClusterReader, container: JsonObject): Promise<Contents | undefined> {
  const discovery = await cluster.discover();
  const ref = refOf(container);
  const { namespace, kinds: defined } = extentOf({ resource: formatId(ref), live: container }, definedKinds);
  if (!namespace && defined.length === 0) return undefined;
  const kinds = namespace
    ? preferredKinds(discovery).filter(
        (kind) => kind.namespaced && kind.verbs.includes('delete') && !EPHEMERAL.includes(formatKind(kind)),
      )
    : defined.flatMap((kind) => served(discovery, kind) ?? []);
  // A CRD that serves no version may still store objects.
  const unserved =
    ref.kind === 'CustomResourceDefinition' && kinds.length === 0 && definedKinds(container)[0]?.versions.length === 0;
  const unreadable = unserved ? defined.map(formatKind) : [];
  const list = (kind: ServedKind): Promise<JsonObject[]> =>
    cluster.list({ ...kind, namespace, metadataOnly: true }).catch((error: unknown) => {
      if (!isAnswer(error)) throw error;
      if (faultOf(error) !== 'kind not served') unreadable.push(formatKind(kind));
      return [];
    });
  const objects = (await pMap(kinds, list, { concurrency: 8 })).flat();
  return { objects, unreadable: unreadable.sort() };
}

/** Tells whether an object in a Namespace exists only because of the stack's own objects, or of the Namespace. */
export function byproductOf(own: readonly JsonObject[]): (object: JsonObject) => boolean {
  const defaults = [...IN_EVERY_NAMESPACE, ...fromEcosystems(({ inEveryNamespace }) => inEveryNamespace)];
  const made = new Set<string>();
  const claimPrefixes: string[] = [];
  for (const object of own) {
    const { kind, namespace, name } = refOf(object);
    if (kind === 'Service') made.add(`Endpoints/${namespace}/${name}`);
    for (const secret of secretsNamedIn(object.spec, '')) made.add(`Secret/${namespace}/${secret}`);
    for (const template of kind === 'StatefulSet' ? objectsAt(object, 'spec', 'volumeClaimTemplates') : []) {
      claimPrefixes.push(`${namespace}/${textAt(template, 'metadata', 'name')}-${name}-`);
    }
  }
  return (object) => {
    const { kind, namespace, name } = refOf(object);
    if (defaults.includes(`${kind}/${name}`) || made.has(`${kind}/${namespace}/${name}`)) return true;
    if (kind === 'PersistentVolumeClaim') return claimPrefixes.includes(`${namespace}/${name}`.replace(/\d+$/, ''));
    // Left for a moment by a Service that is already gone, and tokens, which go with their ServiceAccount.
    if (kind === 'Endpoints')
      return textAt(object, 'metadata', 'labels', 'endpoints.kubernetes.io/managed-by') !== undefined;
    return (
      kind === 'Secret' && textAt(object, 'metadata', 'annotations', 'kubernetes.io/service-account.uid') !== undefined
    );
  };
}

/** The values of fields such as `secretName` and `secretRef.name`, and of flags such as `--ca-secret=name`. */
function secretsNamedIn(value: Json | undefined, field: string): string[] {
  if (isList(value)) return value.flatMap((item) => secretsNamedIn(item, field));
  if (isObject(value)) {
    return Object.entries(value).flatMap(([key, member]) => secretsNamedIn(member, key === 'name' ? field : key));
  }
  if (typeof value !== 'string') return [];
  return /secret/i.test(field) ? [value] : (/^--?[\w-]*secret[\w-]*=(?:.*\/)?(.+)/i.exec(value)?.slice(1) ?? []);
}
