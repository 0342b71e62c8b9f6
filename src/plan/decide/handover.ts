import type { Entry, StackRecord } from '../../model/record.js';
import type { Resource } from '../../model/resource.js';
import type { LoadedStack, OtherStack } from '../../model/stack.js';
import { marksOf } from '../../ownership/marks.js';
import type { PlanSettings, ReadOnly } from '../input.js';
import { jobHash } from './jobs.js';

/** What a stack must know so that an object which moves within its project is neither deleted nor run again. */
export interface Handover {
  /** The record's entries, and the memory of the Jobs that come to it from another stack. */
  readonly entries: ReadonlyMap<string, Entry>;
  /** The objects that stacks outside this run want, with the name of each one's stack. */
  readonly reserved: ReadonlyMap<string, string>;
  /** Those of them that the record of such a stack lists as its own. */
  readonly heldByOthers: ReadonlyMap<string, string>;
  /** The ApplySet labels of the stacks whose objects it may take over, unless those are reserved. */
  readonly siblings: ReadonlySet<string>;
  /** The ids of the objects that those stacks did not create. */
  readonly adoptedBySiblings: ReadonlySet<string>;
}

/** Indexes the stacks of one cluster once, and gives the hand-over of each of those in the run. */
export function handovers(
  inRun: readonly ReadOnly<LoadedStack>[],
  others: readonly ReadOnly<OtherStack>[],
  settings: PlanSettings,
): (stack: ReadOnly<LoadedStack>) => Handover {
  const reserved = reservedIds(inRun, others, settings);
  const heldByOthers = new Map(others.flatMap(({ key, record }) => heldIn(record).map((id) => [id, key.name])));
  const known = settings.operation === 'apply' ? [...inRun, ...others.filter(({ resources }) => resources)] : [];
  const indexed = known.map((stack) => ({ stack, label: marksOf(stack.key).label, jobs: finishedJobs(stack.record) }));
  const adopted = known.flatMap(({ record }) => record.entries.filter(({ origin }) => origin === 'adopted'));
  const adoptedBySiblings = new Set(adopted.map(({ id }) => id));
  return (stack) => {
    const siblings = indexed.filter((sibling) => sibling.stack.key.name !== stack.key.name);
    const inherited = siblings.flatMap(({ jobs, stack: { record } }) => inheritedJobs(stack, jobs, record.salt));
    return {
      entries: new Map([...inherited, ...stack.record.entries].map((entry) => [entry.id, entry])),
      reserved,
      heldByOthers,
      adoptedBySiblings,
      siblings: new Set(siblings.map(({ label }) => label)),
    };
  };
}

/** A stack whose sources were not read defines what the records say. A rollback reads the sources of no stack. */
function reservedIds(
  inRun: readonly ReadOnly<LoadedStack>[],
  others: readonly ReadOnly<OtherStack>[],
  { operation, rollback }: PlanSettings,
): Map<string, string> {
  const unread = [...others.filter(({ resources }) => !resources), ...(rollback ? inRun : [])];
  const names = new Set(unread.map(({ key }) => key.name));
  const entries = inRun.flatMap(({ record }) => record.entries);
  const claims = (name: string, ids: readonly string[]): [string, string][] => ids.map((id) => [id, name]);
  // The gate knows who shares an object of `crds/`. It only has to wait for a stack to which its release is moving.
  const isClaim = ({ id, fromCrds, release }: Resource, record: StackRecord): boolean =>
    !fromCrds ||
    record.ceded?.includes(id) ||
    (!record.entries.some((entry) => entry.id === id) &&
      entries.some((entry) => entry.id === id && entry.release === release));
  const all = [
    ...entries.flatMap(({ id, wantedBy }) => (wantedBy && names.has(wantedBy) ? claims(wantedBy, [id]) : [])),
    ...unread.flatMap(({ key, record }) => claims(key.name, record.ceded ?? [])),
    ...others.flatMap(({ key, ceded = [] }) => claims(key.name, ceded)),
    ...others.flatMap(({ key, record, resources }) =>
      claims(
        key.name,
        resources?.flatMap((resource) => (isClaim(resource, record) ? resource.id : [])) ?? heldIn(record),
      ),
    ),
  ];
  if (operation === 'apply') return new Map(all);
  // A stack that is destroyed already is still in the project file, and must not hold back its Namespace or its CRDs.
  const own = new Set([...entries, ...inRun.flatMap(({ resources }) => resources)].map(({ id }) => id));
  return new Map(all.filter(([id]) => own.has(id)));
}

function heldIn({ entries }: StackRecord): string[] {
  return entries.flatMap(({ id, wantedBy, fromCrds }) => (wantedBy || fromCrds ? [] : id));
}

function finishedJobs({ entries }: StackRecord): Map<string, Entry> {
  return new Map(entries.filter(({ succeeded }) => succeeded).map((entry) => [entry.id, entry]));
}

/** Hashes are salted for each stack, so the memory of a Job's success is hashed again for its new stack. */
function inheritedJobs(
  { resources, record }: ReadOnly<LoadedStack>,
  jobs: ReadonlyMap<string, Entry>,
  formerSalt: string,
): Entry[] {
  if (jobs.size === 0) return [];
  return resources.flatMap(({ id, manifest }) => {
    const old = jobs.get(id);
    if (!old) return [];
    const unchanged = old.succeeded === jobHash(formerSalt, manifest);
    const succeeded = unchanged ? jobHash(record.salt, manifest) : old.succeeded;
    return { id, apiVersion: old.apiVersion, names: old.names, succeeded };
  });
}
