import { type JsonObject, withValue } from '../base/json.js';
import { ApiError, faultOf, lacksRight } from '../kube/api-error.js';
import { servedAs } from '../kube/discovery.js';
import { formatFieldPath } from '../kube/field-path.js';
import { createBy, isTerminating, uidOf } from '../kube/objects.js';
import { type RetryPolicy, retry } from '../kube/retry.js';
import type { Cluster, Written } from '../model/cluster.js';
import type { Step } from '../model/plan.js';
import type { Work, WriteTask } from '../model/work.js';
import { type Marks, marksOf, partOf } from '../ownership/marks.js';
import { dropsMoreThanReviewed } from '../ownership/merge.js';
import { namesUnknownField, sendOmitting } from '../ownership/omissions.js';
import { describeOwner, otherSet, toolOwner } from '../ownership/owner.js';
import { shape, shapeAnew } from '../ownership/shape.js';
import { askGate } from './remove.js';
import { type Running, StepFailure } from './step.js';
import { updateInPlace } from './update.js';
import type { ObjectWatch } from './wait/object-watch.js';

/** Server-side apply, as the plan foresaw it: it creates only where nothing is, and updates only the object reviewed. */
export async function write(running: Running, task: WriteTask, watch: ObjectWatch | undefined): Promise<JsonObject> {
  const { cluster, marks, work, step } = running;
  const manifest = work.manifests[step.resource] ?? {};
  const attempt = async (lenient: boolean): Promise<Written> => {
    if (task.uid) return update(running, task, manifest, lenient);
    // A Job whose creation went unanswered may have run and been removed by its TTL already.
    const seen = watch?.peek();
    if (seen && uidOf(seen) !== task.replaces?.uid && !isTerminating(seen)) return { object: seen, warnings: [] };
    const isNamespaced = servedAs(await cluster.discover(), task.address)?.namespaced;
    const namespace = task.address.namespace ?? (isNamespaced ? task.fallbackNamespace : undefined);
    const body = withValue(newBody(running, task), ['metadata', 'namespace'], namespace);
    return omitting(running, lenient, body, (sent) =>
      create(cluster, sent, { ...task, address: { ...task.address, namespace } }, marks),
    );
  };
  const { object, warnings } = await retryWrite(running, task, attempt);
  for (const text of task.unchecked ? warnings : []) running.warn('server-warning', text);
  return object;
}

/** The body of an object that is made anew. */
export function newBody({ work, step, marks, live }: Running, task: WriteTask): JsonObject {
  return shapeAnew(work.manifests[step.resource] ?? {}, task, marks, live.get(step.resource));
}

/**
 * Retries a request that sends the task's body. The server may still be on the old schema of a CRD that the run has
 * updated, so an unknown field is left out only once the retries for it are used up.
 */
export async function retryWrite<T>(
  { policy }: Running,
  task: WriteTask,
  request: (lenient: boolean) => Promise<T>,
): Promise<T> {
  try {
    return await retry(() => request(false), policy);
  } catch (error) {
    if (!task.lenient || !namesUnknownField(error)) throw error;
    return retry(() => request(true), policy);
  }
}

/** What the plan could not check may still hold nulls, or unknown fields, that have to be left out. */
async function omitting(
  running: Running,
  lenient: boolean,
  body: JsonObject,
  send: (body: JsonObject) => Promise<Written>,
): Promise<Written> {
  const { result, unknown } = await sendOmitting(running.cluster, body, lenient, send);
  if (result instanceof ApiError) throw result;
  for (const path of unknown) running.warn('unknown-field', `unknown field ${formatFieldPath(path, body)} is left out`);
  return result;
}

export async function create(
  cluster: Cluster,
  body: JsonObject,
  { address }: WriteTask,
  marks: Marks,
): Promise<Written> {
  try {
    // An apply has no "must not exist", but the server ignores a resourceVersion on create and checks it otherwise.
    return await createBy((sent) => cluster.write(sent), withValue(body, ['metadata', 'resourceVersion'], '1'));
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
    return updateInPlace(cluster, body, live, {});
  }
}

async function update(running: Running, task: WriteTask, manifest: JsonObject, lenient: boolean): Promise<Written> {
  const { cluster, marks } = running;
  const live = await current(cluster, task);
  const owner = otherSet(live, marks);
  if (owner && !task.adopts) {
    throw new StepFailure('owned-elsewhere', `was taken over by ${describeOwner(owner)} during this run`, 'plan again');
  }
  if (task.rewrite && dropsMoreThanReviewed(live, task.rewrite))
    throw new StepFailure('stale-plan', 'was not updated: it has new fields that would be removed', 'plan again');
  const shaped = shape(manifest, task, marks, live);
  const hold = await askGate(running, 'update', live, shaped);
  if (hold) throw new StepFailure('stale-plan', `was not updated: it ${hold.reason}`, 'plan again');
  return omitting(running, lenient, shaped, (body) => updateInPlace(cluster, body, live, task));
}

async function current(cluster: Cluster, { address, uid }: WriteTask): Promise<JsonObject> {
  const live = await cluster.get(address);
  // An apply onto a terminating object succeeds, and achieves nothing.
  if (live && uidOf(live) === uid && !isTerminating(live)) return live;
  throw new StepFailure('stale-plan', 'was deleted by someone else since the plan was made', 'plan again');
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
