import pMap from 'p-map';
import type { JsonObject } from '../../base/json.js';
import { numberAt, objectsAt, textAt } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import { problem } from '../../model/diagnostic.js';
import { formatId, refOf } from '../../model/id.js';
import type { Retention } from '../../model/work.js';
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
    const retention = retentionOf(decision);
    if (!retention || !live || task?.type !== 'write') return decision;
    const impact = await updateImpact(live, retention, survey, 0);
    const message = `this change would delete ${impact.holdsKept}, which is kept`;
    if (impact.holdsKept)
      planning.report(problem('kept-object', message, { resource, source, hint: 'undo the change' }));
    return withImpact({ ...decision, task: { ...task, retention } }, impact, planning);
  };
  return pMap(drafts, async (draft) => ({
    ...draft,
    decisions: await pMap(draft.decisions, (decision) => guard(decision, draft.planning), { concurrency: 8 }),
  }));
}

/** Undefined if the write cannot lose data. A StatefulSet that is recreated around its pods may scale them down too. */
function retentionOf(decision: Decision): Retention | undefined {
  const { task, live, leave } = decision;
  if (!live || task?.type !== 'write' || uidDeletedBy(task)) return undefined;
  const ref = refOf(live);
  if (!isKind(ref, 'StatefulSet.apps') && !isKind(ref, 'PersistentVolume')) return undefined;
  const { spec } = afterChanges(decision);
  if (textAt(spec, 'persistentVolumeReclaimPolicy') === 'Delete') return { type: 'reclaim' };
  if (textAt(spec, 'persistentVolumeClaimRetentionPolicy', 'whenScaled') !== 'Delete') return undefined;
  const replicas = leave?.includes('spec.replicas') ? undefined : (numberAt(spec, 'replicas') ?? 1);
  return { type: 'scale', start: numberAt(spec, 'ordinals', 'start') ?? 0, replicas };
}

/** What a write with this effect would delete, given the object as it is now. */
export async function updateImpact(
  live: JsonObject,
  retention: Retention,
  survey: Survey,
  since: number,
): Promise<DeleteImpact> {
  if (retention.type === 'reclaim') {
    if (textAt(live, 'status', 'phase') !== 'Released') return NO_IMPACT;
    return {
      ...NO_IMPACT,
      losses: [dataOf(live)],
      holdsKept: isKeptItself(live, 'apply') ? formatId(refOf(live)) : undefined,
    };
  }
  const names = condemnedClaims(live, retention);
  if (names.length === 0) return NO_IMPACT;
  const { namespace } = refOf(live);
  const { objects, unreadable } = await survey.inventory(namespace, since);
  if (unreadable.includes('PersistentVolumeClaim'))
    return { ...NO_IMPACT, losses: names.map((name) => `the data of PersistentVolumeClaim/${namespace}/${name}`) };
  const claims = objects.filter(
    (object) => isKind(refOf(object), 'PersistentVolumeClaim') && names.includes(refOf(object).name),
  );
  const kept = claims.find((claim) => isKeptItself(claim, 'apply'));
  return {
    ...NO_IMPACT,
    holdsKept: kept ? formatId(refOf(kept)) : await keptVolume(claims, { survey, operation: 'apply' }),
    losses: claims.filter((claim) => textAt(claim, 'status', 'phase') === 'Bound').map(dataOf),
  };
}

/** The names of the claims of the pods whose ordinals the StatefulSet has now, and will not have. */
function condemnedClaims(live: JsonObject, next: Retention & { type: 'scale' }): string[] {
  const first = numberAt(live, 'spec', 'ordinals', 'start') ?? 0;
  const count = numberAt(live, 'spec', 'replicas') ?? 1;
  const { start, replicas = count } = next;
  const ordinals = Array.from({ length: count }, (_, index) => first + index);
  const templates = objectsAt(live, 'spec', 'volumeClaimTemplates').map((template) =>
    textAt(template, 'metadata', 'name'),
  );
  return ordinals
    .filter((ordinal) => ordinal < start || ordinal >= start + replicas)
    .flatMap((ordinal) => templates.map((template) => `${template}-${refOf(live).name}-${ordinal}`));
}
