import { type JsonObject, objectsAt } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import { addressOf, uidOf } from '../../kube/objects.js';
import { retry } from '../../kube/retry.js';
import { refOf } from '../../model/id.js';
import { partOf } from '../../ownership/marks.js';
import type { Running } from '../step.js';

/** A cluster with several API servers takes 5 s to establish a CRD, on purpose. */
const OVERDUE_MS = 10_000;

/**
 * An API server that restarts between accepting a CRD's names and establishing it takes the CRD up again only at its
 * next update, or five minutes later. So one of the stack's own gets an annotation put on and taken off.
 * Resolves to whether that was tried.
 */
export async function nudgeOverdueCrd(
  { cluster, marks, policy }: Running,
  live: JsonObject,
  waitedMs: number,
): Promise<boolean> {
  if (waitedMs < OVERDUE_MS || partOf(live) !== marks.label) return false;
  if (!isKind(refOf(live), 'CustomResourceDefinition.apiextensions.k8s.io')) return false;
  if (!objectsAt(live, 'status', 'conditions').some(({ reason }) => reason === 'Installing')) return false;
  for (const value of ['true', null]) {
    const patch = { metadata: { uid: uidOf(live), annotations: { 'kplan.dev/nudge': value } } };
    await retry(() => cluster.write({ verb: 'patch', address: addressOf(live), patch }), policy).catch(() => undefined);
  }
  return true;
}
