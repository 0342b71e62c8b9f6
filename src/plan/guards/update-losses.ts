import pMap from 'p-map';
import type { JsonObject } from '../../base/json.js';
import { numberAt, objectsAt, textAt } from '../../base/json.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { ownersOf, ownerUids } from '../../kube/containment.js';
import { served } from '../../kube/discovery.js';
import { isKind } from '../../kube/kinds.js';
import { uidOf } from '../../kube/objects.js';
import { problem } from '../../model/diagnostic.js';
import { formatId, refOf } from '../../model/id.js';
import { isKeptItself } from '../../ownership/owner.js';
import type { Decision, Draft } from '../decision.js';
import { afterChanges } from '../decision.js';
import type { Planning } from '../planning.js';
import { uidDeletedBy, withImpact } from './deletes.js';
import type { DeleteImpact } from './impact.js';
import { dataOf, keptVolume, NO_IMPACT } from './impact.js';
import type { Survey } from './survey.js';

/** Adds to each write what data it makes a controller delete, and the consent that this needs. */
export function guardUpdates(drafts: readonly Draft[], survey: Survey): Promise<Draft[]> {
  const guard = async (decision: Decision, planning: Planning): Promise<Decision> => {
    const { resource, source, task, live } = decision;
    const manifest = planning.byId.get(resource)?.manifest;
    if (!manifest || task?.type !== 'write' || uidDeletedBy(task)) return decision;
    if (live && task.uid) await refuseAbsentOwners(decision, manifest, planning);
    const impact = await updateImpact(
      live,
      live ? afterChanges(decision) : manifest,
      survey,
      0,
      expendableSince(planning),
    );
    const message = `this change would delete ${impact.holdsKept}, which is kept`;
    if (impact.holdsKept)
      planning.report(problem('kept-object', message, { resource, source, hint: 'undo the change' }));
    return withImpact(decision, impact, planning);
  };
  return pMap(drafts, async (draft) => ({
    ...draft,
    decisions: await pMap(draft.decisions, (decision) => guard(decision, draft.planning), { concurrency: 8 }),
  }));
}

/** A rollback that nobody reviews may delete what the failed apply made. A time of creation has whole seconds. */
function expendableSince({ settings, record }: Planning): string | undefined {
  return settings.rollback?.deletable && record.revisions.at(-1)?.at.replace(/\.\d+Z$/, 'Z');
}

/** The garbage collector deletes an object none of whose owners exists, as those of an export from another cluster. */
async function refuseAbsentOwners(
  { resource, live = {} }: Decision,
  manifest: JsonObject,
  planning: Planning,
): Promise<void> {
  const { cluster, byId, report } = planning;
  const owners = ownersOf(manifest);
  if (owners.length === 0 || owners.some(({ uid }) => ownerUids(live).includes(String(uid)))) return;
  const isAbsent = async (owner: JsonObject): Promise<boolean> => {
    const kind = served(await cluster.discover(), refOf(owner));
    const address = kind && { ...kind, namespace: refOf(live).namespace, name: String(owner.name) };
    return (
      address !== undefined && uidOf(await unlessForbidden(cluster.get(address), { metadata: owner })) !== owner.uid
    );
  };
  if (!(await Promise.all(owners.map(isAbsent))).every(Boolean)) return;
  const source = byId.get(resource)?.locate(['metadata', 'ownerReferences']);
  const message = 'names owners that do not exist, so the garbage collector would delete it';
  report(problem('absent-owner', message, { resource, source, hint: 'remove ownerReferences from the manifest' }));
}

/** What a controller deletes when the object becomes `next`. Claims made from `expendable` on need no consent. */
export async function updateImpact(
  live: JsonObject | undefined,
  next: JsonObject,
  survey: Survey,
  since: number,
  expendable?: string,
): Promise<DeleteImpact> {
  if (live && isKind(refOf(next), 'PersistentVolume')) return reclaimImpact(live, next);
  const policy = textAt(next, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled');
  if (!isKind(refOf(next), 'StatefulSet.apps') || policy !== 'Delete') return NO_IMPACT;
  const kept = new Set(podNames(next));
  if (live && podNames(live).every((pod) => kept.has(pod))) return NO_IMPACT;

  const { namespace, name } = refOf(next);
  const { objects, unreadable } = await survey.inventory(namespace, since);
  const namesOf = (kind: string): string[] =>
    objects.filter((object) => isKind(refOf(object), kind)).map((object) => refOf(object).name);
  // A new StatefulSet takes over the pods that one of its name has left behind.
  const pods = live ? podNames(live) : namesOf('Pod').filter((pod) => pod.replace(/-\d+$/, '') === name);
  const templates = objectsAt(live ?? next, 'spec', 'volumeClaimTemplates').map((template) => refOf(template).name);
  const names = pods
    .filter((pod) => !kept.has(pod))
    .flatMap((pod) => templates.map((template) => `${template}-${pod}`));
  if (unreadable.includes('PersistentVolumeClaim'))
    return { ...NO_IMPACT, losses: names.map((claim) => `the data of PersistentVolumeClaim/${namespace}/${claim}`) };
  const claims = objects.filter(
    (object) => isKind(refOf(object), 'PersistentVolumeClaim') && names.includes(refOf(object).name),
  );
  const marked = claims.find((claim) => isKeptItself(claim, 'apply'));
  const bound = claims.filter((claim) => textAt(claim, 'status', 'phase') === 'Bound');
  const isNew = (claim: JsonObject): boolean =>
    expendable !== undefined && (textAt(claim, 'metadata', 'creationTimestamp') ?? '') >= expendable;
  return {
    holdsKept: marked ? formatId(refOf(marked)) : await keptVolume(claims, { survey, operation: 'apply' }),
    losses: bound.filter((claim) => !isNew(claim)).map(dataOf),
    unknown: [],
    accepted: bound.filter(isNew).map(dataOf),
  };
}

function podNames(statefulSet: JsonObject): string[] {
  const first = numberAt(statefulSet, 'spec', 'ordinals', 'start') ?? 0;
  const length = numberAt(statefulSet, 'spec', 'replicas') ?? 1;
  return Array.from({ length }, (_, index) => `${refOf(statefulSet).name}-${first + index}`);
}

/** A volume that is released already is deleted as soon as its policy says so. */
function reclaimImpact(live: JsonObject, next: JsonObject): DeleteImpact {
  const isDeleted =
    textAt(next, 'spec', 'persistentVolumeReclaimPolicy') === 'Delete' &&
    textAt(live, 'status', 'phase') === 'Released';
  const holdsKept = isKeptItself(live, 'apply') ? formatId(refOf(live)) : undefined;
  return isDeleted ? { ...NO_IMPACT, losses: [dataOf(live)], holdsKept } : NO_IMPACT;
}
