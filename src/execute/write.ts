import { type JsonObject, objectAt, withValue } from '../base/json.js';
import { ApiError, faultOf, lacksRight } from '../kube/api-error.js';
import { servedAs } from '../kube/discovery.js';
import { mergePatch, overwritten } from '../kube/merge-patch.js';
import { isTerminating, uidOf, versionOf } from '../kube/objects.js';
import { type RetryPolicy, retry } from '../kube/retry.js';
import type { Cluster, Written } from '../model/cluster.js';
import type { Step } from '../model/plan.js';
import type { Work, WriteTask } from '../model/work.js';
import { migratedFields, withoutCoOwners } from '../ownership/adoption.js';
import { type Marks, marksOf, partOf } from '../ownership/marks.js';
import { describeOwner, otherSet, toolOwner, withoutToolMarks } from '../ownership/owner.js';
import { shape } from '../ownership/shape.js';
import { askGate } from './remove.js';
import { type Running, StepFailure } from './step.js';
import type { ObjectWatch } from './wait/object-watch.js';

/** Server-side apply, as the plan foresaw it: it creates only where nothing is, and updates only the object reviewed. */
export async function write(running: Running, task: WriteTask, watch: ObjectWatch | undefined): Promise<JsonObject> {
  const { cluster, marks, work, step, policy } = running;
  const manifest = work.manifests[step.resource] ?? {};
  const attempt = async (): Promise<Written> => {
    if (task.uid) return update(running, task, manifest);
    // A Job whose creation went unanswered may have run and been removed by its TTL already.
    const seen = watch?.peek();
    if (seen && uidOf(seen) !== task.replaces?.uid && !isTerminating(seen)) return { object: seen, warnings: [] };
    const isNamespaced = servedAs(await cluster.discover(), task.address)?.namespaced;
    const namespace = task.address.namespace ?? (isNamespaced ? task.fallbackNamespace : undefined);
    const body = withValue(shape(manifest, task, marks, undefined), ['metadata', 'namespace'], namespace);
    return create(cluster, body, { ...task, address: { ...task.address, namespace } }, marks);
  };
  const { object, warnings } = await retry(attempt, policy);
  for (const text of task.unchecked ? warnings : []) running.warn('server-warning', text);
  if (!task.uid || !adoptionPatch(object, manifest, task)) return object;
  return retry(async () => {
    const live = await current(cluster, task);
    const changes = adoptionPatch(live, manifest, task);
    return changes ? patch(cluster, task, live, changes) : live;
  }, policy);
}

/** The patch that ends the claims of an object's former managers and, on adoption, removes their marks. */
function adoptionPatch(live: JsonObject, manifest: JsonObject, { adopts = false }: WriteTask): JsonObject | undefined {
  const managedFields = withoutCoOwners(live, adopts);
  const unmarked = adopts ? withoutToolMarks(live, manifest) : live;
  if (!managedFields && unmarked === live) return undefined;
  return { metadata: { ...objectAt(mergePatch(live, unmarked), 'metadata'), managedFields } };
}

export async function create(
  cluster: Cluster,
  body: JsonObject,
  { address }: WriteTask,
  marks: Marks,
): Promise<Written> {
  try {
    // An apply has no "must not exist", but the server ignores a resourceVersion on create and checks it otherwise.
    return await cluster.write({ verb: 'apply', manifest: withValue(body, ['metadata', 'resourceVersion'], '1') });
  } catch (error) {
    // Tenants may often create a Namespace and not patch one.
    if (address.kind === 'Namespace' && lacksRight(error)) return cluster.write({ verb: 'create', manifest: body });
    const live = faultOf(error) === 'conflict' || faultOf(error) === 'invalid' ? await cluster.get(address) : undefined;
    if (!live) throw error;
    // It is our own from an attempt whose reply was lost, or a controller's, such as the default ServiceAccount.
    const owner = partOf(live) ? otherSet(live, marks) : toolOwner(live);
    if (owner)
      throw new StepFailure('owned-elsewhere', `was created by ${describeOwner(owner)} during this run`, 'plan again');
    if (isTerminating(live)) throw new ApiError(409, 'an object of that name is still being deleted');
    return cluster.write({ verb: 'apply', manifest: withValue(body, ['metadata', 'uid'], uidOf(live)) });
  }
}

async function update(running: Running, task: WriteTask, manifest: JsonObject): Promise<Written> {
  const { cluster, marks } = running;
  let live = await current(cluster, task);
  const owner = otherSet(live, marks);
  if (owner && !task.adopts) {
    throw new StepFailure('owned-elsewhere', `was taken over by ${describeOwner(owner)} during this run`, 'plan again');
  }
  const hold = task.retention && (await askGate(running, 'update', live));
  if (hold) throw new StepFailure('stale-plan', `was not updated: it ${hold.reason}`, 'plan again');
  if (task.adopts) live = await setManagers(cluster, task, live, migratedFields(live));
  const body = shape(manifest, task, marks, live);
  if (task.overwrite) await patch(cluster, task, live, mergePatch(live, overwritten(live, body, task.overwrite)));
  return cluster.write({ verb: 'apply', manifest: withValue(body, ['metadata', 'uid'], task.uid) });
}

async function current(cluster: Cluster, { address, uid }: WriteTask): Promise<JsonObject> {
  const live = await cluster.get(address);
  // An apply onto a terminating object succeeds, and achieves nothing.
  if (live && uidOf(live) === uid && !isTerminating(live)) return live;
  throw new StepFailure('stale-plan', 'was deleted by someone else since the plan was made', 'plan again');
}

function setManagers(
  cluster: Cluster,
  task: WriteTask,
  live: JsonObject,
  managedFields?: JsonObject[],
): Promise<JsonObject> {
  return managedFields ? patch(cluster, task, live, { metadata: { managedFields } }) : Promise.resolve(live);
}

/** A patch computed from `live` is right only for that version of it. */
async function patch(
  cluster: Cluster,
  { address }: WriteTask,
  live: JsonObject,
  changes: JsonObject,
): Promise<JsonObject> {
  const metadata = { ...objectAt(changes, 'metadata'), resourceVersion: versionOf(live) };
  return (await cluster.write({ verb: 'patch', address, patch: { ...changes, metadata } })).object;
}

/** The step that creates the Namespace of the stack's own record, if the plan has one. */
export function recordNamespaceStep({ plan, stack, tasks }: Work): Step | undefined {
  return plan.steps.find(({ id, resource }) => {
    const task = tasks[id];
    return resource === `Namespace/${stack.namespace}` && task?.type === 'write' && !task.uid;
  });
}

/** The one write that comes before the lock and the record. It carries the stack's marks, so a kill cannot lose it. */
export async function createRecordNamespace(
  cluster: Cluster,
  work: Work,
  step: Step,
  policy: RetryPolicy,
): Promise<JsonObject | undefined> {
  const task = work.tasks[step.id];
  if (task?.type !== 'write') return undefined;
  const marks = marksOf(work.stack);
  const body = shape(work.manifests[step.resource] ?? {}, task, marks, undefined);
  return (await retry(() => create(cluster, body, task, marks), policy)).object;
}
