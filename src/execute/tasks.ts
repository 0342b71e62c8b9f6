import { isKind } from '../kube/kinds.js';
import { refAt, uidOf } from '../kube/objects.js';
import { proveReplacement } from '../kube/replacement.js';
import { retry } from '../kube/retry.js';
import type { Task, WriteTask } from '../model/work.js';
import { verifiedHash } from '../ownership/hash.js';
import { partOf, stampedByUs } from '../ownership/marks.js';
import { shape } from '../ownership/shape.js';
import { handOver } from './hand-over.js';
import { type Deletion, deletedContainer, release, startDelete, unlessStillOurs } from './remove.js';
import { type Running, StepFailure } from './step.js';
import { awaitGone } from './wait/gone.js';
import { ObjectWatch } from './wait/object-watch.js';
import type { Readiness } from './wait/readiness.js';
import { awaitReady } from './wait/ready.js';
import { write } from './write.js';

/** Does a step's work, and resolves to a remark on the result, if any. */
export async function perform(running: Running, task: Task | undefined): Promise<string | undefined> {
  const { step, journal, live } = running;
  if (!task) return undefined;
  if (task.type === 'forget') {
    if (task.uid) await (task.handsOver ? handOver : release)(running, task.address, task.uid);
    journal.remove(step.resource);
    return undefined;
  }
  if (task.type === 'delete') return remove(running, task);
  const known = task.type === 'check' && task.uid ? live.get(step.resource) : undefined;
  const { state, message } =
    task.type === 'write'
      ? await writeAndWait(running, task)
      : await awaitReady(running, task.address, task.wait, known);
  // The wait for a suspended Job ends too, but that Job has not run.
  const completed = task.onSucceeded && state === 'ready';
  if (completed) journal.update(step.resource, task.onSucceeded);
  // An on-failure hook is due again at the next failure.
  if (step.action === 'run' && step.phase !== 'on-failure') journal.hookSucceeded(step.id);
  // Stored before anything builds on it, so that a kill cannot make it run twice.
  if (completed || step.action === 'run') await journal.flush();
  return message;
}

async function remove(running: Running, task: Task & { type: 'delete' }): Promise<string | undefined> {
  const { step, journal, live } = running;
  const { address } = task;
  const deletion = { address, objection: unlessStillOurs(running, task.uid, task.adoptedFrom) };
  const { objection, terminating, live: staying } = await startDelete(running, deletion, live.get(step.resource));
  if (objection) {
    const container = deletedContainer(running, { resource: step.resource, live: staying });
    if (container)
      throw new StepFailure('stale-plan', `must stay (${objection}), and would go with ${container}`, 'plan again');
    running.warn('not-deleted', `was not deleted: ${objection}`);
  } else {
    running.emit({ type: 'step.written' });
    if (terminating) await awaitGone(running, address, terminating);
  }
  if (task.onSucceeded) journal.update(step.resource, task.onSucceeded);
  else journal.remove(step.resource);
  return objection && `left in place: ${objection}`;
}

async function writeAndWait(running: Running, task: WriteTask): Promise<Readiness> {
  const { step, journal, work, recordNamespace, marks } = running;
  if (task.replaces) await deleteReplaced(running, task, task.replaces);
  // A Job with a TTL of 0 can be gone before a watch opened after its write.
  const watch =
    task.wait && isKind(refAt(task.address), 'Job.batch') && !task.uid
      ? new ObjectWatch(running, task.address, true)
      : undefined;
  await watch?.open();
  const made = step.resource === `Namespace/${work.stack.namespace}` ? recordNamespace : undefined;
  const object = made ?? (await write(running, task, watch));
  const verified = partOf(object) === marks.label ? verifiedHash(work.nextRecord.salt, object, task.leave) : undefined;
  journal.update(step.resource, { ...task.onWritten, uid: uidOf(object), pending: undefined, verified });
  running.emit({ type: 'step.written' });
  return awaitReady(running, task.address, task.wait, object, watch);
}

async function deleteReplaced(
  running: Running,
  task: WriteTask,
  old: NonNullable<WriteTask['replaces']>,
): Promise<void> {
  const { cluster, work, step, marks, policy, journal } = running;
  if (step.action === 'replace') {
    // Again, since what the new object needs may have changed in this run.
    const body = shape(work.manifests[step.resource] ?? {}, task, marks, undefined);
    await retry(() => proveReplacement(cluster, body), policy);
  }
  // Stored first, so that a run killed between the delete and the create does not take the Job for done.
  journal.update(step.resource, { pending: true, succeeded: undefined });
  if (task.onSucceeded || !old.uid) await journal.flush();
  const before = running.live.get(step.resource);
  const objection: Deletion['objection'] = (live) => {
    const planned = uidOf(live) === old.uid && partOf(live) === (before ? partOf(before) : marks.label);
    return planned || (step.action === 'run' && stampedByUs(live, marks))
      ? undefined
      : 'is not the object that the plan saw';
  };
  const result = await startDelete(running, { ...old, objection }, undefined);
  if (result.objection) throw new StepFailure('stale-plan', result.objection, 'plan again');
  if (result.terminating) await awaitGone(running, old.address, result.terminating);
}

/** Deletes the object of a hook that has run. */
export async function cleanUp(running: Running, { address }: WriteTask): Promise<void> {
  const objection: Deletion['objection'] = (live) => (stampedByUs(live, running.marks) ? undefined : 'not ours');
  const { terminating } = await startDelete(running, { address, objection }, undefined);
  if (terminating) await awaitGone(running, address, terminating);
}
