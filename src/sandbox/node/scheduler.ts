import { type JsonObject, listAt, objectsAt, textAt } from '../../base/json.js';
import { isTerminating, uidOf } from '../../kube/objects.js';
import type { NodeContext } from './context.js';
import { eventRecorder } from './events.js';
import { whyUnschedulable } from './filters.js';
import { keyOf, NODE_NAME, nameOf, namespaceOf, pathOf, timestamp } from './objects.js';
import { workQueue } from './queue.js';
import { claimsOf, prepareClaim } from './storage.js';

const SCHEDULER = 'default-scheduler';

function needsScheduling(pod: JsonObject): boolean {
  return (
    !textAt(pod, 'spec', 'nodeName') &&
    !isTerminating(pod) &&
    textAt(pod, 'spec', 'schedulerName') === SCHEDULER &&
    listAt(pod, 'spec', 'schedulingGates').length === 0
  );
}

/** Binds each pod to the node, or says why not and tries again when the node or storage changes. */
export function runScheduler(context: NodeContext): void {
  const { api, pods } = context;
  const pending = new Set<string>();
  // What was last written for each pod, since the informer can lag behind the scheduler's own writes.
  const lastWrite = new Map<string, string | undefined>();

  async function markUnschedulable(pod: JsonObject, cause: string): Promise<undefined> {
    const message = `0/1 nodes are available: ${cause}.`;
    if (lastWrite.get(keyOf(pod)) === `${uidOf(pod)} ${message}`) return;
    const earlier = objectsAt(pod, 'status', 'conditions').find(({ type }) => type === 'PodScheduled');
    const lastTransitionTime = earlier?.lastTransitionTime ?? timestamp(Date.now());
    const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message, lastTransitionTime };
    const patch = { metadata: { uid: uidOf(pod) }, status: { conditions: [condition] } };
    await api.patch(`${pathOf('pods', keyOf(pod))}/status`, patch, 'strategic-merge');
    lastWrite.set(keyOf(pod), `${uidOf(pod)} ${message}`);
    eventRecorder(api, pod, SCHEDULER)({ type: 'Warning', reason: 'FailedScheduling', message });
  }

  async function bind(pod: JsonObject): Promise<undefined> {
    await api.create(`${pathOf('pods', keyOf(pod))}/binding`, {
      metadata: { name: nameOf(pod), uid: uidOf(pod) },
      target: { kind: 'Node', name: NODE_NAME },
    });
    lastWrite.set(keyOf(pod), uidOf(pod));
    const message = `Successfully assigned ${keyOf(pod)} to ${NODE_NAME}`;
    eventRecorder(api, pod, SCHEDULER)({ type: 'Normal', reason: 'Scheduled', message });
  }

  const enqueue = workQueue(async (key) => {
    const pod = pods.objects.get(key);
    if (!pod || !needsScheduling(pod)) {
      pending.delete(key);
      lastWrite.delete(key);
      return;
    }
    pending.add(key);
    const node = context.nodes.objects.get(NODE_NAME);
    if (!node || lastWrite.get(key) === uidOf(pod)) return;
    const cause = whyUnschedulable(pod, node);
    if (cause) return markUnschedulable(pod, cause);
    const claims = await Promise.all(claimsOf(pod).map((name) => prepareClaim(context, namespaceOf(pod), name)));
    const blocked = claims.find((state) => typeof state === 'object');
    if (blocked) return markUnschedulable(pod, blocked.problem);
    return claims.includes('binding') ? undefined : bind(pod);
  }, context.report);

  pods.onChange(enqueue);
  for (const informer of [context.nodes, context.claims, context.volumes, context.classes]) {
    informer.onChange(() => {
      for (const key of [...pending]) enqueue(key);
    });
  }
}
