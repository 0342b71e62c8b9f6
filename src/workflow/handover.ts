import { throwIfErrors } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';
import { marksOf } from '../model/ownership.js';
import type { Entry, StackRecord } from '../model/record.js';
import type { Resource } from '../model/resource.js';
import type { Standing } from '../plan/decision.js';
import { jobHash } from '../plan/jobs.js';
import { readInputs } from './input.js';
import type { Stack } from './stack.js';

export interface Member {
  readonly stack: Stack;
  readonly resources: readonly Resource[];
  readonly record: StackRecord;
}

export type Handover = Pick<Standing, 'reserved' | 'givers'> & { readonly record: StackRecord };

/**
 * What each stack of a run must know so that an object which moves between the stacks of a project is neither
 * deleted nor run again. The sources of the stacks outside the run are read only if something may be moving.
 */
export async function handovers(members: readonly Member[], others: readonly Stack[], host: Host): Promise<Handover[]> {
  const moving = members.some(({ stack, resources }) => {
    const wanted = new Set(resources.map(({ id }) => id));
    return (
      [...(stack.owns ?? [])].some((id) => !wanted.has(id)) ||
      others.some(({ owns }) => resources.some(({ id }) => owns?.has(id)))
    );
  });
  const inputs = moving ? await readInputs(others, host) : [];
  // Without the whole of their input it cannot be told whether a delete is really a move.
  throwIfErrors(inputs.flatMap(({ diagnostics }) => diagnostics));
  const outsiders = inputs.map(({ resources }, index) => ({ stack: others[index] as Stack, resources }));

  return members.map((member) => {
    const isNear = ({ stack }: Pick<Member, 'stack'>): boolean =>
      stack !== member.stack && stack.cluster.server === member.stack.cluster.server;
    const reserved = new Map(
      outsiders.filter(isNear).flatMap(({ stack, resources }) => resources.map(({ id }) => [id, stack.key.name])),
    );
    const isRival = ({ resources }: Pick<Member, 'resources'>): boolean => {
      const theirs = new Set(resources.map(({ id }) => id));
      return member.resources.some(({ id }) => theirs.has(id));
    };
    const givers = [...members.filter(isNear), ...outsiders.filter((one) => isNear(one) && !isRival(one))].map(
      ({ stack }) => stack,
    );
    const entries = [...member.record.entries, ...givers.flatMap((giver) => inheritedJobs(member, giver))];
    return {
      reserved,
      givers: new Set(givers.map(({ key }) => marksOf(key).label)),
      record: { ...member.record, entries },
    };
  });
}

/** Hashes are salted for each stack, so the memory of a Job's success is made anew for its heir. */
function inheritedJobs({ stack, resources, record }: Member, { stored }: Stack): Entry[] {
  const jobs = new Map(stored?.record.entries.filter(({ succeeded }) => succeeded).map((entry) => [entry.id, entry]));
  return resources.flatMap(({ id, manifest }) => {
    const old = stack.owns?.has(id) ? undefined : jobs.get(id);
    if (!old || !stored) return [];
    const unchanged = old.succeeded === jobHash(stored.record.salt, manifest);
    return {
      id,
      apiVersion: old.apiVersion,
      names: old.names,
      succeeded: unchanged ? jobHash(record.salt, manifest) : old.succeeded,
    };
  });
}
