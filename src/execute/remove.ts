import { unlessAborted } from '../base/abort.js';
import type { JsonObject } from '../base/json.js';
import { definedKinds } from '../ecosystems/index.js';
import { faultOf } from '../kube/api-error.js';
import { containersAmong, type KnownObject } from '../kube/containment.js';
import { builtinKind } from '../kube/kinds.js';
import { isTerminating, refAt, uidOf, versionOf } from '../kube/objects.js';
import { podTemplates } from '../kube/pod-spec.js';
import { retry } from '../kube/retry.js';
import type { Address, Removal } from '../model/cluster.js';
import type { DeleteRequest, Hold } from '../model/gate.js';
import { formatKind, refOf } from '../model/id.js';
import { PART_OF, partOf, STACK_ANNOTATION } from '../ownership/marks.js';
import type { Running } from './step.js';

export interface Deletion {
  readonly address: Address;
  readonly purpose: Exclude<DeleteRequest['purpose'], 'update'>;
  /** For an object of the input, which the gate cannot tell from a namesake: whether it is the one that is meant. */
  readonly isMeant?: (live: JsonObject) => boolean;
  /** For a replacement that leaves the pods: the object that takes them over. */
  readonly body?: JsonObject;
  readonly propagation?: Removal['propagation'];
}

/** `terminating` is the object, if it was not gone at once. With a `hold` on `live`, no delete was sent. */
export interface DeleteResult {
  readonly terminating?: JsonObject;
  readonly hold?: Hold;
  readonly live?: JsonObject;
}

/** A controller that keeps writing the object's status must not put off its delete for ever. */
const STRICT_ATTEMPTS = 5;

/** Asks the gate whether a request for this version of the object may be sent now. */
export function askGate(
  running: Running,
  purpose: DeleteRequest['purpose'],
  live: JsonObject,
  body?: JsonObject,
): Promise<Hold | undefined> {
  const { gate, work, step, visit } = running;
  return unlessAborted(gate.check({ work, step, purpose, live, body, readyAt: visit.readyAt() }), running.signal);
}

/** The only sender of a step's delete. It names the version that was judged, so nobody can take the object over in between. */
export async function startDelete(
  running: Running,
  deletion: Deletion,
  known: JsonObject | undefined,
): Promise<DeleteResult> {
  const { cluster, policy } = running;
  const { address, purpose, isMeant = () => true } = deletion;
  const attempt = async (): Promise<DeleteResult> => {
    for (let tries = 0; ; tries++) {
      const live = (tries === 0 ? known : undefined) ?? (await cluster.get(address));
      if (!live) return {};
      if (!isMeant(live)) return { hold: { reason: 'is not the object that the plan saw' }, live };
      const hold = await askGate(running, purpose, live, deletion.body);
      if (hold) return { hold, live };
      if (isTerminating(live)) return { terminating: live };
      const resourceVersion = tries < STRICT_ATTEMPTS ? versionOf(live) : undefined;
      const propagation = deletion.propagation ?? (makesPods(live) ? 'Foreground' : 'Background');
      try {
        return { terminating: await cluster.delete(address, { uid: uidOf(live) ?? '', resourceVersion, propagation }) };
      } catch (error) {
        if (faultOf(error) !== 'conflict' || !resourceVersion) throw error;
      }
    }
  };
  try {
    return await retry(attempt, policy);
  } catch (error) {
    if (faultOf(error) !== 'kind not served') throw error;
    const { kinds, brokenGroups } = await cluster.discover();
    const ref = refAt(address);
    // Its CRD has been deleted, and it with that. A group that merely does not answer proves nothing.
    if (!brokenGroups.has(ref.group) && !kinds.has(formatKind(ref))) return {};
    throw error;
  }
}

/** What any stack of this run deletes on this cluster, and would take the object along. */
export function deletedContainer({ peers }: Pick<Running, 'peers'>, object: KnownObject): string | undefined {
  const deletes = peers.flatMap(({ work, live }) =>
    work.plan.steps.flatMap(({ action, resource }) =>
      action === 'delete' ? { resource, live: live.get(resource) } : [],
    ),
  );
  return containersAmong(deletes, definedKinds)(object)[0]?.container.resource;
}

/** A workload is not gone while its pods run. An operator, though, may make children again as fast as they go. */
function makesPods(live: JsonObject): boolean {
  return live.kind !== 'Pod' && podTemplates(live).length > 0 && builtinKind(refOf(live)) !== undefined;
}

/** Takes the stack's marks off an object that stays, so that another stack can adopt it without a flag. */
export function release({ cluster, marks, policy }: Running, address: Address, uid: string): Promise<unknown> {
  return retry(async () => {
    const live = await cluster.get(address);
    if (!live || uidOf(live) !== uid || partOf(live) !== marks.label) return;
    const resourceVersion = versionOf(live);
    const metadata = { resourceVersion, labels: { [PART_OF]: null }, annotations: { [STACK_ANNOTATION]: null } };
    await cluster.write({ verb: 'patch', address, patch: { metadata } });
  }, policy);
}
