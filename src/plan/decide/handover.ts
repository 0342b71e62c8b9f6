import type { Entry, StackRecord } from '../../model/record.js';
import type { LoadedStack, OtherStack } from '../../model/stack.js';
import { marksOf } from '../../ownership/marks.js';
import type { ReadOnly } from '../input.js';
import { jobHash } from './jobs.js';

/** What a stack must know so that an object which moves within its project is neither deleted nor run again. */
export interface Handover {
  /** The record's entries, and the memory of the Jobs that come to it from another stack. */
  readonly entries: ReadonlyMap<string, Entry>;
  /** The objects that stacks outside this run want, with the name of each one's stack. */
  readonly reserved: ReadonlyMap<string, string>;
  /** The ApplySet labels of the stacks whose objects it may take over, unless those are reserved. */
  readonly siblings: ReadonlySet<string>;
}

export function handoverOf(
  stack: ReadOnly<LoadedStack>,
  inRun: readonly ReadOnly<LoadedStack>[],
  others: readonly ReadOnly<OtherStack>[],
): Handover {
  const siblings = [...inRun.filter((other) => other !== stack), ...others.filter(({ resources }) => resources)];
  const inherited = siblings.flatMap(({ record }) => inheritedJobs(stack, record));
  return {
    entries: new Map([...inherited, ...stack.record.entries].map((entry) => [entry.id, entry])),
    reserved: new Map(others.flatMap(({ key, resources = [] }) => resources.map(({ id }) => [id, key.name]))),
    siblings: new Set(siblings.map(({ key }) => marksOf(key).label)),
  };
}

/** Hashes are salted for each stack, so the memory of a Job's success is hashed again for its new stack. */
function inheritedJobs({ resources, record }: ReadOnly<LoadedStack>, former: StackRecord): Entry[] {
  const jobs = new Map(former.entries.filter(({ succeeded }) => succeeded).map((entry) => [entry.id, entry]));
  return resources.flatMap(({ id, manifest }) => {
    const old = jobs.get(id);
    if (!old) return [];
    const unchanged = old.succeeded === jobHash(former.salt, manifest);
    const succeeded = unchanged ? jobHash(record.salt, manifest) : old.succeeded;
    return { id, apiVersion: old.apiVersion, names: old.names, succeeded };
  });
}
