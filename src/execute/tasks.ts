import { isKind } from '../kube/kinds.js';
import { refAt, uidOf } from '../kube/objects.js';
import { proveReplacement } from '../kube/replacement.js';
import { retry } from '../kube/retry.js';
import type { Task, WriteTask } from '../model/work.js';
import { verifiedHash } from '../ownership/hash.js';
import { partOf, stampedByUs } from '../ownership/marks.js';
import { shape } from '../ownership/shape.js';
import { awaitGone, doomedContainer, release, startDelete, type Target, unlessStillOurs } from './remove.js';
import { type Running, StepFailure } from './step.js';
import { Feed } from './wait/object-watch.js';
import { awaitReady } from './wait/ready.js';
import { write } from './write.js';

/** Does a step's work, and resolves to a remark on the result, if any. */
export async function perform(running: Running, task: Task | undefined): Promise<string | undefined> {
  const { step, journal, live } = running;
  if (!task) return undefined;
  if (task.type === 'forget') {
    if (task.uid) await release(running, task.address, task.uid);
    journal.remove(step.resource);
    return undefined;
  }
  if (task.type === 'delete') return remove(running, task);
  const known = task.type === 'check' && task.uid ? live.get(step.resource) : undefined;
  const remark =
    task.type === 'write'
      ? await writeAndWait(running, task)
      : await awaitReady(running, task.address, task.wait, known);
  // A suspended Job has not run.
  const completed = task.onSucceeded && remark === undefined;
  if (completed) journal.update(step.resource, task.onSucceeded);
  // An on-failure hook is due again at the next failure.
  if (step.action === 'run' && step.phase !== 'on-failure') journal.hookSucceeded(step.id);
  // Stored before anything builds on it, so that a kill cannot make it run twice.
  if (completed || step.action === 'run') await journal.flush();
  return remark;
}

async function remove(running: Running, task: Task & { type: 'delete' }): Promise<string | undefined> {
  const { step, journal, live } = running;
  const { address } = task;
  const objection = unlessStillOurs(running, task.uid, task.adoptedFrom);
  const left = await startDelete(running, { address, objection }, live.get(step.resource));
  if (typeof left === 'string') {
    const container = doomedContainer(running, address);
    if (container)
      throw new StepFailure('stale-plan', `must stay (${left}), and would go with ${container}`, 'plan again');
    running.warn('not-deleted', `was not deleted: ${left}`);
  } else {
    running.emit({ type: 'step.written' });
    if (left) await awaitGone(running, address, left);
  }
  if (task.onSucceeded) journal.update(step.resource, task.onSucceeded);
  else journal.remove(step.resource);
  return typeof left === 'string' ? `left in place: ${left}` : undefined;
}

async function writeAndWait(running: Running, task: WriteTask): Promise<string | undefined> {
  const { step, journal, work, home, marks } = running;
  if (task.replaces) await clearTheWay(running, task, task.replaces);
  // A Job with a TTL of 0 can be gone before a watch opened after its write.
  const feed =
    task.wait && isKind(refAt(task.address), 'Job.batch') && !task.uid
      ? new Feed(running, task.address, true)
      : undefined;
  await feed?.open();
  const made = step.resource === `Namespace/${work.stack.namespace}` ? home : undefined;
  const object = made ?? (await write(running, task, feed));
  const verified = partOf(object) === marks.label ? verifiedHash(work.intent.salt, object, task.leave) : undefined;
  journal.update(step.resource, { ...task.onWritten, uid: uidOf(object), pending: undefined, verified });
  running.emit({ type: 'step.written' });
  return awaitReady(running, task.address, task.wait, object, feed);
}

async function clearTheWay(running: Running, task: WriteTask, old: NonNullable<WriteTask['replaces']>): Promise<void> {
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
  const objection: Target['objection'] = (live) => {
    const planned = uidOf(live) === old.uid && partOf(live) === (before ? partOf(before) : marks.label);
    return planned || (step.action === 'run' && stampedByUs(live, marks))
      ? undefined
      : 'is not the object that the plan saw';
  };
  const left = await startDelete(running, { ...old, objection }, undefined);
  if (typeof left === 'string') throw new StepFailure('stale-plan', left, 'plan again');
  if (left) await awaitGone(running, old.address, left);
}

/** Deletes the object of a hook that has run. */
export async function cleanUp(running: Running, { address }: WriteTask): Promise<void> {
  const objection: Target['objection'] = (live) => (stampedByUs(live, running.marks) ? undefined : 'not ours');
  const left = await startDelete(running, { address, objection }, undefined);
  if (typeof left === 'object') await awaitGone(running, address, left);
}
