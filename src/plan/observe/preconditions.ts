import pMap from 'p-map';
import { hashOf, isObject, type JsonObject, withValue } from '../../base/json.js';
import { served, servedAs } from '../../kube/discovery.js';
import { matchFields, parseFieldPath } from '../../kube/field-path.js';
import { isTerminating, refAt, uidOf } from '../../kube/objects.js';
import type { ClusterReader } from '../../model/cluster.js';
import type { Detail } from '../../model/diagnostic.js';
import type { Step } from '../../model/plan.js';
import type { Sighting, Work } from '../../model/work.js';
import { contentOf } from '../../ownership/hash.js';
import { marksOf } from '../../ownership/marks.js';
import { injectable } from '../decide/left-fields.js';
import type { Decision } from '../decision.js';
import { doomedBy } from '../guards/deletes.js';
import { assessFallout, type Fallouts } from '../guards/impact.js';
import { observe } from './objects.js';

/** How the plan saw a decision's object, so that a later change to it can be noticed. */
export function sightingOf({ resource, address, live, leave, action, task }: Decision, salt: string): Sighting {
  if (!live) return { resource, address };
  const mayVanish = isTerminating(live) || (address.kind === 'Job' && (action !== 'keep' || !task)) || undefined;
  const seenAt = { ...address, apiVersion: String(live.apiVersion) };
  return { resource, address: seenAt, uid: uidOf(live), fingerprint: fingerprint(salt, live, leave), leave, mayVanish };
}

/** Covers what a person could have edited: not status, finalizers, or fields that controllers drive. */
function fingerprint(salt: string, live: JsonObject, leave: readonly string[] = []): string {
  const content = contentOf(live);
  const driven = [
    ...leave,
    ...injectable(live),
    'metadata.finalizers',
    'spec.finalizers',
    'spec.volumeName',
    'spec.claimRef',
  ];
  const paths = driven.flatMap((path) => matchFields(parseFieldPath(path), content, {})).reverse();
  return hashOf(
    salt,
    paths.reduce((rest, { left }) => (left ? withValue(rest, left, undefined) : rest), content),
  );
}

export interface Freshness {
  /** What has happened since the plan was made. Empty if it still holds. */
  readonly differences: readonly Detail[];
  /** The objects as they are now, by resource id. */
  readonly live: ReadonlyMap<string, JsonObject>;
}

/** Reads again every object that the plans for one cluster cover, and what their deletes would take along. */
export async function checkFreshness(cluster: ClusterReader, works: readonly Work[]): Promise<Freshness[]> {
  await cluster.discover({ refresh: true });
  const seen = await pMap(works, async (work) => ({ work, ...(await reread(cluster, work)) }), { concurrency: 8 });
  if (seen.some(({ differences }) => differences.length > 0)) return seen;
  const doomed = seen.flatMap(({ work, live }) => doomedSteps(work).map(({ resource }) => live.get(resource)));
  const ending = works.flatMap(({ stack, plan, partial }) => (plan.operation === 'destroy' && !partial ? stack : []));
  const operation = works[0]?.plan.operation ?? 'apply';
  const fallouts = await assessFallout({
    cluster,
    ending,
    operation,
    doomed: doomed.filter(isObject),
    kept: new Set(),
  });
  return seen.map(({ work, live }) => ({ live, differences: newFallout(work, live, fallouts) }));
}

async function reread(cluster: ClusterReader, work: Work): Promise<Freshness> {
  const discovery = await cluster.discover();
  const places = work.sightings.flatMap(({ address }) => {
    const kind = servedAs(discovery, address) ?? served(discovery, refAt(address));
    return kind ? { ...address, apiVersion: kind.apiVersion } : [];
  });
  const observed = await observe(cluster, places, marksOf(work.stack).label);
  const live = new Map<string, JsonObject>();
  const differences = work.sightings.flatMap((sighting): Detail | [] => {
    const { live: now, error } = observed(sighting.address);
    if (now) live.set(sighting.resource, now);
    const text =
      error && sighting.uid ? `cannot be read: ${error.message}` : differenceOf(sighting, now, work.intent.salt);
    return text ? { resource: sighting.resource, text } : [];
  });
  return { live, differences };
}

function differenceOf(sighting: Sighting, now: JsonObject | undefined, salt: string): string | undefined {
  if (!sighting.uid) return now && 'was created';
  if (!now) return sighting.mayVanish ? undefined : 'was deleted';
  if (uidOf(now) !== sighting.uid) return 'was deleted and created again';
  if (isTerminating(now) && !sighting.mayVanish) return 'is being deleted';
  return fingerprint(salt, now, sighting.leave) === sighting.fingerprint ? undefined : 'was changed';
}

function doomedSteps({ plan, tasks }: Work): Step[] {
  return plan.steps.filter(({ id }) => doomedBy(tasks[id]));
}

function newFallout(work: Work, live: ReadonlyMap<string, JsonObject>, fallouts: Fallouts): Detail[] {
  return doomedSteps(work).flatMap(({ resource, action, takesAlong }): Detail[] => {
    const fallout = action === 'create' ? undefined : fallouts.get(uidOf(live.get(resource)));
    const known = new Set(takesAlong);
    const news = [
      ...(fallout?.shelters ? [fallout.shelters] : []),
      ...(fallout?.losses ?? []),
      ...(fallout?.accepted ?? []),
    ].filter((loss) => !known.has(loss));
    return news.map((loss) => ({ resource, text: `would now take along ${loss}` }));
  });
}
