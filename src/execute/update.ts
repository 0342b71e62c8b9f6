import type { JsonObject } from '../base/json.js';
import { objectAt, withValue } from '../base/json.js';
import { ApiError, answerTo, applyLimit } from '../kube/api-error.js';
import { mergePatch } from '../kube/merge-patch.js';
import { addressOf, uidOf, versionOf } from '../kube/objects.js';
import { retry } from '../kube/retry.js';
import type { Cluster, Written } from '../model/cluster.js';
import type { Rewrite, WriteTask } from '../model/work.js';
import { isHeldByPatch, soleOwnership } from '../ownership/adoption.js';
import { rewritePatch } from '../ownership/merge.js';
import { withoutToolMarks } from '../ownership/owner.js';

const CONFLICT_MS = 5000;

/**
 * The usual update is one apply. One that an apply cannot say is first merged here and sent as a patch, in one write so
 * that a workload rolls once. The apply that follows changes nothing, and records which fields are the manifest's.
 */
export async function updateInPlace(
  cluster: Cluster,
  body: JsonObject,
  live: JsonObject,
  { rewrite, adopts = false }: Pick<WriteTask, 'rewrite' | 'adopts'>,
): Promise<Written> {
  const rewriteWith = (terms: Rewrite): Promise<Written> => patch(cluster, live, rewritePatch(live, body, terms).patch);
  const rewritten = rewrite || isHeldByPatch(live) ? await rewriteWith(rewrite ?? { drops: [] }) : undefined;
  const applied = await answerTo(
    cluster.write({ verb: 'apply', manifest: withValue(body, ['metadata', 'uid'], uidOf(live)) }),
  );
  const limit = applyLimit(applied);
  if (applied instanceof ApiError && !limit) throw applied;
  const isApplied = !(applied instanceof ApiError);
  const written = isApplied
    ? applied
    : (rewritten ?? (await rewriteWith({ drops: [], relabel: limit === 'managed fields' })));
  if (!claimsPatch(written.object, body, adopts, isApplied)) return written;
  const settle = async (): Promise<JsonObject> => {
    const now = await cluster.get(addressOf(live));
    if (!now || uidOf(now) !== uidOf(live)) return written.object;
    const changes = claimsPatch(now, body, adopts, isApplied);
    return changes ? (await patch(cluster, now, changes)).object : now;
  };
  // A controller that reacts to the write changes the object's version.
  const object = await retry(settle, { allowanceMs: (fault) => (fault === 'conflict' ? CONFLICT_MS : 0) });
  return { ...written, object };
}

/** The patch that ends the claims of an object's former managers and, on adoption, removes their marks. */
function claimsPatch(live: JsonObject, body: JsonObject, adopts: boolean, applied: boolean): JsonObject | undefined {
  const managedFields = soleOwnership(live, adopts, applied);
  const unmarked = adopts ? withoutToolMarks(live, body) : live;
  if (!managedFields && unmarked === live) return undefined;
  return { metadata: { ...objectAt(mergePatch(live, unmarked), 'metadata'), managedFields } };
}

/** A patch computed from `live` is right only for that version of it. */
function patch(cluster: Cluster, live: JsonObject, changes: JsonObject): Promise<Written> {
  const metadata = { ...objectAt(changes, 'metadata'), resourceVersion: versionOf(live) };
  return cluster.write({ verb: 'patch', address: addressOf(live), patch: { ...changes, metadata } });
}
