import pMap from 'p-map';
import { groupBy } from '../../base/collections.js';
import { type JsonObject, textAt } from '../../base/json.js';
import { cascadesOf } from '../../ecosystems/index.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { ownersOf } from '../../kube/containment.js';
import { served } from '../../kube/discovery.js';
import { builtinKind } from '../../kube/kinds.js';
import { uidOf } from '../../kube/objects.js';
import type { ClusterReader, Discovery } from '../../model/cluster.js';
import { formatId, refOf, splitApiVersion } from '../../model/id.js';
import type { Operation } from '../../model/plan.js';
import type { StackKey } from '../../model/record.js';
import { partOf, recordName } from '../../ownership/marks.js';
import { foreignOwner, keepGuard } from '../../ownership/owner.js';
import { byproductOf, contentsOf } from './contents.js';

/** What deleting one object would do besides. */
export interface DeleteImpact {
  /** An object in it that must never be deleted. */
  readonly holdsKept?: string;
  /** What would be lost that needs the user's consent. */
  readonly losses: readonly string[];
  /** What goes without further consent: Secrets that only the stack's pods use and, in a destroy, its bound claims. */
  readonly accepted: readonly string[];
}

export interface DeleteSet {
  readonly cluster: ClusterReader;
  /** The stacks that are wholly destroyed, whose records are no loss. */
  readonly destroyed: readonly StackKey[];
  readonly operation: Operation;
  /** Every live object that the run deletes or replaces. */
  readonly deleted: readonly JsonObject[];
  /** The UIDs of objects that the record alone says to keep. */
  readonly kept: ReadonlySet<string | undefined>;
}

const CLAIMS = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
const LONGEST_OWNER_CHAIN = 8;

/** By the UID of each deleted object. */
export type DeleteImpacts = ReadonlyMap<string | undefined, DeleteImpact>;

export async function assessDeletes(deleteSet: DeleteSet): Promise<DeleteImpacts> {
  const { cluster, deleted, operation } = deleteSet;
  const volumes = await boundVolumes(cluster, deleted);
  const relationOf = relations(deleteSet, await cluster.discover());
  const assess = async (live: JsonObject): Promise<[string | undefined, DeleteImpact]> => {
    const { objects = [], unreadable = [] } = (await contentsOf(cluster, live)) ?? {};
    const by = groupBy(objects, (object) => relationOf(object, live));
    const idsOf = (found: readonly JsonObject[] = []): string[] =>
      found.map((object) => formatId(refOf(object))).sort();
    const unknown = unreadable.length > 0 ? [`any ${unreadable.join(', ')} in it, which could not be listed`] : [];
    const cascades = cascadesOf(live).map(({ deletes, finalizer }) => `${deletes} (finalizer ${finalizer})`);
    const data = [...(volumes.get(uidOf(live)) ?? []), ...cascades];
    const losses = [...idsOf(by.get('foreign')), ...unknown, ...(operation === 'apply' ? data : [])];
    const secrets = idsOf(by.get('byproduct')?.filter(({ kind }) => kind === 'Secret'));
    const accepted = [...secrets, ...(operation === 'apply' ? [] : data)];
    return [uidOf(live), { holdsKept: idsOf(by.get('kept'))[0], losses, accepted }];
  };
  return new Map(await pMap(deleted, assess, { concurrency: 4 }));
}

type Relation = 'ours' | 'byproduct' | 'foreign' | 'kept';

/** What an object in a deleted Namespace, or of a deleted kind, is to the stacks of the run. */
function relations(
  deleteSet: DeleteSet,
  discovery: Discovery,
): (object: JsonObject, container: JsonObject) => Relation {
  const { deleted, destroyed, kept, operation } = deleteSet;
  const own = new Set(deleted.map(uidOf));
  const isByproduct = byproductOf(deleted);
  const isNamespaced = ({ apiVersion, kind }: JsonObject): boolean =>
    served(discovery, { group: splitApiVersion(String(apiVersion)).group, kind: String(kind) })?.namespaced === true;
  return (object, container) => {
    const { kind, namespace, name } = refOf(object);
    const owners = ownersOf(object);
    if (kept.has(uidOf(object))) return 'kept';
    // An owner in the same Namespace is listed too, and is judged for its children, which copy its annotations.
    if (owners.some((owner) => own.has(String(owner.uid)) || (container.kind === 'Namespace' && isNamespaced(owner))))
      return 'ours';
    if (keepGuard(object, undefined, operation)) return 'kept';
    const isRecordOf = (stack: StackKey): boolean =>
      kind === 'Secret' && namespace === stack.namespace && `${name}.`.startsWith(`${recordName(stack)}.`);
    if (own.has(uidOf(object)) || destroyed.some(isRecordOf)) return 'ours';
    // Endpoints and claims get their labels from what made them.
    const claimed =
      kind !== 'Endpoints' && kind !== 'PersistentVolumeClaim' && (partOf(object) ?? foreignOwner(object));
    return !claimed && isByproduct(object) ? 'byproduct' : 'foreign';
  };
}

/** The bound claims that go with each deleted object: as itself, through a chain of owners, or in its Namespace. */
async function boundVolumes(
  cluster: ClusterReader,
  deleted: readonly JsonObject[],
): Promise<Map<string | undefined, string[]>> {
  const found = new Map<string | undefined, string[]>();
  const note = (uid: string | undefined, object: JsonObject): void =>
    void found.set(uid, [...(found.get(uid) ?? []), `the data of ${formatId(refOf(object))}`]);
  const isBound = (object: JsonObject): boolean => textAt(object, 'status', 'phase') === 'Bound';
  const namespaces = new Map(
    deleted.filter(({ kind }) => kind === 'Namespace').map((live) => [refOf(live).name, uidOf(live)]),
  );
  const uids = new Set(deleted.map(uidOf));
  for (const live of deleted)
    if (/^PersistentVolume(Claim)?$/.test(String(live.kind)) && isBound(live)) note(uidOf(live), live);
  const searched = new Set([...namespaces.keys(), ...deleted.flatMap((live) => refOf(live).namespace ?? [])]);
  const search = async (namespace: string): Promise<void> => {
    const claims = await unlessForbidden(cluster.list({ ...CLAIMS, namespace }), undefined);
    for (const live of claims
      ? []
      : deleted.filter((object) => refOf(object).namespace === namespace && mayOwnClaims(object))) {
      found.set(uidOf(live), ['any volume claims that it owns, which could not be listed']);
    }
    for (const claim of (claims ?? []).filter((object) => isBound(object) && !uids.has(uidOf(object)))) {
      const owner = (await deletedOwner(cluster, claim, uids)) ?? namespaces.get(namespace);
      if (owner) note(owner, claim);
    }
  };
  await pMap(searched, search, { concurrency: 8 });
  return found;
}

function mayOwnClaims(live: JsonObject): boolean {
  return (
    textAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete' ||
    !builtinKind(refOf(live))
  );
}

async function deletedOwner(
  cluster: ClusterReader,
  claim: JsonObject,
  deleted: ReadonlySet<string | undefined>,
): Promise<string | undefined> {
  const discovery = await cluster.discover();
  const { namespace } = refOf(claim);
  // A claim that a pod owns is that pod's scratch space.
  let owners = ownersOf(claim).filter(({ kind }) => kind !== 'Pod');
  for (let depth = 0; owners.length > 0 && depth < LONGEST_OWNER_CHAIN; depth++) {
    const hit = owners.find(({ uid }) => deleted.has(String(uid)));
    if (hit) return String(hit.uid);
    const parents = await pMap(owners, ({ apiVersion, kind, name }) => {
      const known = served(discovery, { group: splitApiVersion(String(apiVersion)).group, kind: String(kind) });
      return known && unlessForbidden(cluster.get({ ...known, namespace, name: String(name) }), undefined);
    });
    owners = parents.flatMap(ownersOf);
  }
  return undefined;
}
