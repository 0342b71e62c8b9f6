import { canonicalJson } from '../../base/json.js';
import { throwIfErrors } from '../../model/diagnostic.js';
import type { Host } from '../../model/host.js';
import type { Entry, StackRecord } from '../../model/record.js';
import type { Resource } from '../../model/resource.js';
import { marksOf } from '../../ownership/marks.js';
import type { Member } from '../../workflow/requests.js';
import { readInputs } from '../../workflow/stacks/input.js';
import type { Stack } from '../../workflow/stacks/open.js';
import type { Standing } from '../decision.js';
import { jobHash } from './jobs.js';

interface Recorded extends Member {
  readonly record: StackRecord;
}

export type Handover = Pick<Standing, 'reserved' | 'givers'> & { readonly record: StackRecord };

/** What the project's stacks outside the run want. Their sources are read only if an object may be moving. */
export async function readOutsiders(
  members: readonly Member[],
  others: readonly Stack[],
  host: Host,
): Promise<Member[]> {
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
  return inputs.map(({ resources }, index) => ({ stack: others[index] as Stack, resources }));
}

/** A stack without the objects that one outside the run has, and defines alike. */
export function withoutShared(member: Member, outsiders: readonly Member[]): Member {
  const theirs = new Map(
    near(member, outsiders).flatMap(({ stack, resources }) =>
      resources.filter(({ id }) => stack.owns?.has(id)).map((one) => [one.id, one.manifest]),
    ),
  );
  const isShared = ({ id, manifest }: Resource): boolean =>
    theirs.has(id) && canonicalJson(theirs.get(id)) === canonicalJson(manifest);
  return { ...member, resources: member.resources.filter((resource) => !isShared(resource)) };
}

/** What a stack must know so that an object which moves within its project is neither deleted nor run again. */
export function handover(member: Recorded, members: readonly Member[], outsiders: readonly Member[]): Handover {
  const reserved = new Map(
    near(member, outsiders).flatMap(({ stack, resources }) => resources.map(({ id }) => [id, stack.key.name])),
  );
  const givers = near(member, [...members, ...outsiders]).map(({ stack }) => stack);
  const entries = [...member.record.entries, ...givers.flatMap((giver) => inheritedJobs(member, giver))];
  return {
    reserved,
    givers: new Set(givers.map(({ key }) => marksOf(key).label)),
    record: { ...member.record, entries },
  };
}

function near(member: Member, others: readonly Member[]): Member[] {
  return others.filter(({ stack }) => stack !== member.stack && stack.cluster.server === member.stack.cluster.server);
}

/** Hashes are salted for each stack, so the memory of a Job's success is made anew for its heir. */
function inheritedJobs({ stack, resources, record }: Recorded, { stored }: Stack): Entry[] {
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
