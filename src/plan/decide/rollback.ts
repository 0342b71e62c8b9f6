import { type Entry, entriesById } from '../../model/record.js';
import type { WriteTask } from '../../model/work.js';
import { partOf } from '../../ownership/marks.js';
import { keepGuard } from '../../ownership/owner.js';
import { type Decision, untouched } from '../decision.js';
import type { LiveResource } from '../observe/resources.js';
import type { Planning } from '../planning.js';
import { startsJob } from './drift.js';
import { jobHash } from './jobs.js';

/** In a rollback, the stack of the project that has taken an object of the revision since. It stays that stack's. */
export function newOwnerOf({ resource: { id }, live }: LiveResource, planning: Planning): string | undefined {
  const { settings, heldByOthers, entries, marks } = planning;
  // Both records list an object until the stack that it has left is applied again.
  const isOurs = live ? partOf(live) === marks.label : entries.has(id);
  return settings.rollback && !isOurs ? heldByOthers.get(id) : undefined;
}

/**
 * In a rollback, a Job that finished under an earlier revision does not run again. The record remembers only a Job's
 * latest success, but a revision that succeeded vouches for all of its Jobs.
 */
export async function withoutFinishedJobs(
  decisions: readonly Decision[],
  planning: Planning,
): Promise<readonly Decision[]> {
  const { key, record, byId, settings } = planning;
  if (!settings.rollback) return decisions;
  const starts = new Set(decisions.filter((decision) => startsJob(decision, byId.get(decision.resource))));
  if (starts.size === 0) return decisions;
  const ids = [...starts].map(({ resource }) => resource);
  const manifests = await settings.rollback.succeededJobs(key.name, ids);
  const finished = new Set(manifests.map((manifest) => jobHash(record.salt, manifest)));
  const entries = entriesById(record);
  return decisions.map((decision) => {
    const { resource, task } = decision;
    if (task?.type !== 'write' || !starts.has(decision)) return decision;
    const hash = jobHash(record.salt, byId.get(resource)?.manifest ?? {});
    return finished.has(hash) ? notAgain(decision, task, hash, entries.get(resource)) : decision;
  });
}

/** A later revision's Job is deleted, as anything that revision added is. Left there, the next apply would replace it. */
function notAgain(decision: Decision, task: WriteTask, succeeded: string, entry: Entry | undefined): Decision {
  const { resource: id, live } = decision;
  const { address, uid } = task.replaces ?? {};
  const { applied } = task.onWritten;
  const memory = { applied, succeeded, uid: undefined, pending: undefined, verified: undefined, names: undefined };
  const note = { cause: 'job-ran-earlier' } as const;
  const { apiVersion } = task.address;
  if (!live || !address || !uid) return untouched(decision, { id, apiVersion, ...entry, ...memory }, note);
  if (entry?.succeeded === succeeded || keepGuard(live, entry, 'apply')) return untouched(decision, entry, note);
  return {
    ...untouched(decision, entry, { cause: 'job-of-later-revision' }),
    action: 'delete',
    task: { type: 'delete', address, uid, adoptedFrom: entry?.adoptedFrom, onSucceeded: memory },
  };
}
