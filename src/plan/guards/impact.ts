import pMap from 'p-map';
import { groupBy } from '../../base/collections.js';
import { isObject, type JsonObject, textAt } from '../../base/json.js';
import { cascadesOf } from '../../ecosystems/index.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { ancestorsOf, ownersOf, ownerUids } from '../../kube/containment.js';
import { builtinKind, isKind } from '../../kube/kinds.js';
import { isTerminating, uidOf } from '../../kube/objects.js';
import { formatId, formatKind, refOf } from '../../model/id.js';
import type { Operation } from '../../model/plan.js';
import type { StackKey } from '../../model/record.js';
import { recordName } from '../../ownership/marks.js';
import { hasOwnMarks, isKeptItself } from '../../ownership/owner.js';
import { takenWith } from './contents.js';
import type { Inventory, Survey } from './survey.js';

/** What deleting one object would do besides. */
export interface DeleteImpact {
  /** An object that would go with it, and must never be deleted. */
  readonly holdsKept?: string;
  /** What would be lost that needs the user's consent. */
  readonly losses: readonly string[];
  /** What could not be listed, which needs consent too. */
  readonly unknown: readonly string[];
  /** What goes without further consent: Secrets that only the stack's pods use and, in a destroy, its own data. */
  readonly accepted: readonly string[];
}

/** All that one run deletes on one cluster. What one of its stacks deletes is no loss to another. */
export interface DeleteSet {
  readonly survey: Survey;
  readonly operation: Operation;
  /** The stacks that are wholly destroyed, whose records are no loss. */
  readonly destroyed: readonly StackKey[];
  /** The UIDs of the objects that the run deletes or replaces. */
  readonly deleted: ReadonlySet<string | undefined>;
  /** By UID, the id under which an input holds the object. */
  readonly wanted: ReadonlyMap<string | undefined, string>;
  /** The UIDs of the objects that the stacks let go of so that they stay. */
  readonly kept: ReadonlySet<string | undefined>;
  /** The ids of the objects that `kplan forget` took out of the stacks, which are no longer theirs to lose. */
  readonly forgotten: ReadonlySet<string>;
  /** Among the stacks' own objects, which are known even to a user who may list nothing. */
  readonly dependents: ReadonlyMap<string, readonly JsonObject[]>;
  readonly isByproduct: (object: JsonObject) => boolean;
}

export const NO_IMPACT: DeleteImpact = { losses: [], unknown: [], accepted: [] };

/** `isOwnData` says of a claim or volume whether the stack made it, so that a destroy may take it unasked. */
export async function impactOf(
  live: JsonObject,
  isOwnData: (claim: JsonObject) => boolean,
  set: DeleteSet,
  since: number,
): Promise<DeleteImpact> {
  const { survey, operation, deleted } = set;
  const inventory = await survey.inventory(refOf(live).namespace, since);
  const {
    objects: taken,
    inside,
    unreadable,
  } = await takenWith(live, [inventory.dependents, set.dependents], survey, since);
  const relationOf = (object: JsonObject): Relation =>
    relation(object, inside.has(uidOf(object)) && !hasOwnerIn(object, inside, set), set);
  const by = groupBy(
    taken.filter((object) => !isTerminating(object)),
    relationOf,
  );

  // A claim's data is shown once, at the nearest delete that takes it.
  const isTakenHere = (claim: JsonObject): boolean =>
    [uidOf(claim), ...ancestorsOf(claim, inventory.byUid), uidOf(live)].find(
      (uid) => uid === uidOf(live) || deleted.has(uid),
    ) === uidOf(live);
  const claims = [live, ...taken].filter((object) => holdsData(object) && isTakenHere(object));
  const isAccepted = (claim: JsonObject): boolean =>
    operation === 'destroy' && isOwnData(claim) && !set.forgotten.has(formatId(refOf(claim)));
  const cascades = cascadesOf(live).map(({ deletes, finalizer }) => `${deletes} (finalizer ${finalizer})`);
  const unlistedClaims = mayOwnUnlistedClaims(live, inventory)
    ? ['any volume claims that it owns, which could not be listed']
    : [];
  const unlisted = unreadable.length > 0 ? [`any ${unreadable.join(', ')} in it, which could not be listed`] : [];
  const inApply = (items: readonly string[]): readonly string[] => (operation === 'apply' ? items : []);
  const inDestroy = (items: readonly string[]): readonly string[] => (operation === 'destroy' ? items : []);
  return {
    holdsKept: idsOf(by.get('kept'))[0] ?? (await keptVolume(claims, set)),
    losses: [
      ...idsOf(by.get('foreign')),
      ...idsOf(by.get('claimed')).map((id) => `${id}, which it owns`),
      ...claims.filter((claim) => !isAccepted(claim)).map(dataOf),
      ...inApply(cascades),
    ],
    unknown: [...unlisted, ...inApply(unlistedClaims)],
    accepted: [
      ...idsOf(by.get('byproduct')?.filter(({ kind }) => kind === 'Secret')),
      ...claims.filter(isAccepted).map(dataOf),
      ...inDestroy([...cascades, ...unlistedClaims]),
    ],
  };
}

/** An owner that goes too is judged for its dependents. One that is not there is taking them with it already. */
function hasOwnerIn(object: JsonObject, inside: ReadonlySet<string | undefined>, set: DeleteSet): boolean {
  return ownerUids(object).some((uid) => inside.has(uid) || set.deleted.has(uid));
}

/** `claimed` goes with its owner, although an input holds it, or a stack or another tool deploys it. */
type Relation = 'ours' | 'byproduct' | 'foreign' | 'claimed' | 'kept';

/** What an object that goes along is to the stacks of the run. `isContent` says that it is not just its owner's. */
function relation(object: JsonObject, isContent: boolean, set: DeleteSet): Relation {
  const { deleted, destroyed, kept, operation } = set;
  const { kind, namespace, name } = refOf(object);
  if (kept.has(uidOf(object)) || isKeptItself(object, operation)) return 'kept';
  const isRecordOf = (stack: StackKey): boolean =>
    kind === 'Secret' && namespace === stack.namespace && `${name}.`.startsWith(`${recordName(stack)}.`);
  if (deleted.has(uidOf(object)) || destroyed.some(isRecordOf)) return 'ours';
  const isClaimed = set.wanted.has(uidOf(object)) || set.forgotten.has(formatId(refOf(object))) || hasOwnMarks(object);
  if (!isContent) return isClaimed ? 'claimed' : 'ours';
  return set.isByproduct(object) && !isClaimed ? 'byproduct' : 'foreign';
}

/** A claim that only a pod owns is that pod's scratch space. */
function holdsData(object: JsonObject): boolean {
  const owners = ownersOf(object);
  const isScratch = owners.length > 0 && owners.every(({ kind }) => kind === 'Pod');
  const isVolume = isKind(refOf(object), 'PersistentVolumeClaim') || isKind(refOf(object), 'PersistentVolume');
  return isVolume && !isScratch && !isTerminating(object) && textAt(object, 'status', 'phase') === 'Bound';
}

export function dataOf(claim: JsonObject): string {
  return `the data of ${formatId(refOf(claim))}`;
}

function mayOwnUnlistedClaims(live: JsonObject, { objects, unreadable }: Inventory): boolean {
  const mayOwn =
    textAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete' ||
    !builtinKind(refOf(live));
  const hasUnlistedOwner = (claim: JsonObject): boolean =>
    ownersOf(claim).some((owner) => owner.uid !== uidOf(live) && unreadable.includes(formatKind(refOf(owner))));
  if (!mayOwn || unreadable.length === 0 || !refOf(live).namespace) return false;
  return unreadable.includes('PersistentVolumeClaim') || objects.filter(holdsData).some(hasUnlistedOwner);
}

/** A volume whose reclaim policy is Delete goes with its claim. */
export async function keptVolume(
  claims: readonly JsonObject[],
  { survey, operation }: Pick<DeleteSet, 'survey' | 'operation'>,
): Promise<string | undefined> {
  const names = claims.flatMap((claim) => textAt(claim, 'spec', 'volumeName') ?? []);
  const read = (name: string): Promise<JsonObject | undefined> =>
    unlessForbidden(survey.cluster.get({ apiVersion: 'v1', kind: 'PersistentVolume', name }), undefined);
  const volumes = (await pMap(names, read, { concurrency: 8 })).filter(isObject);
  const isLost = (volume: JsonObject): boolean => textAt(volume, 'spec', 'persistentVolumeReclaimPolicy') === 'Delete';
  return idsOf(volumes.filter((volume) => isLost(volume) && isKeptItself(volume, operation)))[0];
}

function idsOf(objects: readonly JsonObject[] = []): string[] {
  return objects.map((object) => formatId(refOf(object))).sort();
}
