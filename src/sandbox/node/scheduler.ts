import { type JsonObject, listAt, objectsAt, textAt } from '../../base/json.js';
import { isTerminating } from '../../kube/objects.js';
import { recorder } from './events.js';
import { misfit } from './fit.js';
import { keyOf, NODE_NAME, nameOf, namespaceOf, pathOf, timestamp, uidOf } from './objects.js';
import { workQueue } from './queue.js';
import { claimsOf, prepareClaim } from './storage.js';
import type { World } from './world.js';

const SCHEDULER = 'default-scheduler';

function wantsNode(pod: JsonObject): boolean {
  return (
    !textAt(pod, 'spec', 'nodeName') &&
    !isTerminating(pod) &&
    textAt(pod, 'spec', 'schedulerName') === SCHEDULER &&
    listAt(pod, 'spec', 'schedulingGates').length === 0
  );
}

/** Binds each pod to the node, or says why not and tries again when the node or storage changes. */
export function runScheduler(world: World): void {
  const { api, pods } = world;
  const pending = new Set<string>();
  // What was last done for a pod, by key. The mirror can lag behind our own writes.
  const done = new Map<string, string>();

  async function refuse(pod: JsonObject, cause: string): Promise<undefined> {
    const message = `0/1 nodes are available: ${cause}.`;
    if (done.get(keyOf(pod)) === uidOf(pod) + message) return;
    const earlier = objectsAt(pod, 'status', 'conditions').find(({ type }) => type === 'PodScheduled');
    const lastTransitionTime = earlier?.lastTransitionTime ?? timestamp(Date.now());
    const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message, lastTransitionTime };
    const patch = { metadata: { uid: uidOf(pod) }, status: { conditions: [condition] } };
    await api.patch(`${pathOf('pods', keyOf(pod))}/status`, patch, 'strategic-merge');
    done.set(keyOf(pod), uidOf(pod) + message);
    recorder(api, pod, SCHEDULER)({ type: 'Warning', reason: 'FailedScheduling', message });
  }

  async function bind(pod: JsonObject): Promise<undefined> {
    await api.create(`${pathOf('pods', keyOf(pod))}/binding`, {
      metadata: { name: nameOf(pod), uid: uidOf(pod) },
      target: { kind: 'Node', name: NODE_NAME },
    });
    done.set(keyOf(pod), uidOf(pod));
    const message = `Successfully assigned ${keyOf(pod)} to ${NODE_NAME}`;
    recorder(api, pod, SCHEDULER)({ type: 'Normal', reason: 'Scheduled', message });
  }

  const enqueue = workQueue(async (key) => {
    const pod = pods.objects.get(key);
    if (!pod || !wantsNode(pod)) {
      pending.delete(key);
      done.delete(key);
      return;
    }
    pending.add(key);
    const node = world.nodes.objects.get(NODE_NAME);
    if (!node || done.get(key) === uidOf(pod)) return;
    const cause = misfit(pod, node);
    if (cause) return refuse(pod, cause);
    const claims = await Promise.all(claimsOf(pod).map((name) => prepareClaim(world, namespaceOf(pod), name)));
    const stuck = claims.find((state) => typeof state === 'object');
    if (stuck) return refuse(pod, stuck.problem);
    return claims.includes('binding') ? undefined : bind(pod);
  }, world.report);

  pods.onChange(enqueue);
  for (const mirror of [world.nodes, world.claims, world.volumes, world.classes]) {
    mirror.onChange(() => {
      for (const key of [...pending]) enqueue(key);
    });
  }
}
