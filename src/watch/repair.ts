import { reachable } from '../../graph/reach.js';
import type { Link, Step } from '../model/plan.js';
import type { Entry, StackRecord } from '../model/record.js';
import type { Resource } from '../model/resource.js';
import type { Task, WriteTask } from '../model/work.js';
import { isOneShot } from '../plan/decide/jobs.js';
import { type Amendment, amend, isTriggered } from '../workflow/amend.js';
import type { Proposal } from '../workflow/stacks/plan.js';
import { keyOf } from './options.js';

/** One stack's plan, with what it was made from. */
export interface Planned {
  readonly proposal: Proposal;
  readonly record: StackRecord | undefined;
  readonly resources: ReadonlyMap<string, Resource>;
}

/** A whole run has succeeded with this very input, so whatever differs now is drift. */
export function isSettled(planned: Planned): boolean {
  const {
    proposal: { work },
    record,
  } = planned;
  const entries = entriesOf(planned);
  return (
    work.intent.hooks?.settled === true &&
    record?.revisions.at(-1)?.outcome === 'succeeded' &&
    // An object with no entry was taken by a destroy that went only part of the way.
    !work.plan.steps.some(
      ({ phase, action, resource }) => phase === 'delete' || (action === 'create' && !entries.has(resource)),
    )
  );
}

export function isJob({ resources }: Planned, { resource }: Step): boolean {
  const stated = resources.get(resource);
  return stated !== undefined && isOneShot(stated);
}

/** The steps that show a difference between the sources and the cluster. A hook or a finished Job shows none. */
export function differences(planned: Planned): Step[] {
  const { plan, tasks } = planned.proposal.work;
  const entries = entriesOf(planned);
  return plan.steps.filter((step) => {
    const [task, entry] = [tasks[step.id], entries.get(step.resource)];
    if (step.action === 'keep' || step.action === 'await' || step.action === 'run') return false;
    if (task?.type !== 'write' || task.uid || !isJob(planned, step) || !isAsApplied(task, entry)) return true;
    // One that is not waited for leaves no memory of its success, and its TTL must not make it run again.
    return (
      isTriggered(step) || step.notes.includes('failed last time') || (task.wait !== undefined && !entry?.succeeded)
    );
  });
}

/**
 * The differences that a repair may undo: those that put back what was applied before. A new manifest waits for a
 * whole run, with its hooks.
 */
export function restorations(planned: Planned): Step[] {
  const { tasks } = planned.proposal.work;
  const entries = entriesOf(planned);
  return differences(planned).filter(({ id, resource }) => {
    const task = tasks[id];
    return task?.type === 'write' && !task.restart && isAsApplied(task, entries.get(resource));
  });
}

function isAsApplied(task: WriteTask, entry: Entry | undefined): boolean {
  return entry !== undefined && entry.applied === task.onWritten.applied;
}

function entriesOf({ record }: Planned): Map<string, Entry> {
  return new Map(record?.entries.map((entry) => [entry.id, entry]));
}

/**
 * The plans cut down to the `chosen` steps, by key, and to the waits for what those need. The stacks in `whole`
 * keep all of theirs. Nothing else is waited for, so an unhealthy object delays only the repair of its dependents.
 */
export function narrowed(all: readonly Planned[], chosen: ReadonlySet<string>, whole: ReadonlySet<string>): Proposal[] {
  const plans = all.map(({ proposal }) => proposal.work.plan);
  const edges = plans.flatMap(({ stack, steps, barriers }) =>
    [...steps, ...barriers].flatMap(({ id, after }) =>
      after.map((link) => ({ dependent: keyOf(stack, id), prerequisite: keyOf(link.stack ?? stack, link.step) })),
    ),
  );
  const ofWhole = plans.flatMap(({ stack, steps }) =>
    whole.has(stack) ? steps.map(({ id }) => keyOf(stack, id)) : [],
  );
  const needed = reachable([...chosen, ...ofWhole], edges, 'prerequisites');
  const awaited = new Set(edges.flatMap(({ dependent, prerequisite }) => (needed.has(dependent) ? prerequisite : [])));

  return all.flatMap((planned): Proposal | [] => {
    const { proposal, record } = planned;
    const { name } = proposal.work.stack;
    if (whole.has(name)) return proposal;
    const isNeeded = ({ id }: { id: string }): boolean => needed.has(keyOf(name, id));
    const entries = entriesOf(planned);
    const { work } = amend(proposal, record, (step, task) =>
      chosen.has(keyOf(name, step.id))
        ? undefined
        : onlyWaiting(step, task, entries.get(step.resource), isJob(planned, step)),
    );
    const steps = work.plan.steps.filter(isNeeded);
    if (!record || steps.length === 0) return [];
    const tasks = steps.flatMap((step): [string, Task][] => {
      const task = work.tasks[step.id];
      const isLast = task?.type === 'write' && !awaited.has(keyOf(name, step.id)) && !isJob(planned, step);
      return task ? [[step.id, isLast ? { ...task, wait: undefined } : task]] : [];
    });
    for (const entry of work.intent.entries) if (chosen.has(keyOf(name, entry.id))) entries.set(entry.id, entry);
    const plan = { ...work.plan, steps, barriers: work.plan.barriers.filter(isNeeded) };
    const intent = { ...record, entries: [...entries.values()] };
    return { ...proposal, work: { ...work, plan, intent, tasks: Object.fromEntries(tasks), partial: true } };
  });
}

/**
 * The planner lets nothing wait for an inferred prerequisite that was unhealthy already. One that `isStarting`
 * is not broken, so an object that is made again waits for it after all, for as long as the run's patience.
 */
export function withPatience(planned: Planned, isStarting: (key: string) => boolean): Planned {
  const { work } = planned.proposal;
  const { stack, warnings } = work.plan;
  const starting = new Set(
    warnings.flatMap(({ code, resource = '' }) =>
      code === 'already-unhealthy' && isStarting(keyOf(stack, resource)) ? resource : [],
    ),
  );
  const patient = (link: Link): Link => (!link.stack && starting.has(link.step) ? { ...link, gate: 'ready' } : link);
  const steps = work.plan.steps.map((step) =>
    step.action === 'create' ? { ...step, after: step.after.map(patient) } : step,
  );
  return { ...planned, proposal: { ...planned.proposal, work: { ...work, plan: { ...work.plan, steps } } } };
}

/** Another attempt at one input is not another apply, so what runs on every apply and is `done` does not run again. */
export function withoutRepeats(planned: Planned, done: ReadonlySet<string>): Planned {
  const { proposal, record, resources } = planned;
  const isRepeat = ({ id, resource }: Step): boolean =>
    resources.get(resource)?.directives.run === 'always' && done.has(keyOf(proposal.work.stack.name, id));
  if (!proposal.work.plan.steps.some(isRepeat)) return planned;
  return { ...planned, proposal: amend(proposal, record, (step) => (isRepeat(step) ? {} : undefined)) };
}

/** An object whose own repair is put off is still waited for, if it was ever there. */
function onlyWaiting(
  step: Step,
  task: Task | undefined,
  entry: Entry | undefined,
  job: boolean,
): Amendment | undefined {
  if (task?.type === 'check') return undefined;
  if (task?.type !== 'write' || step.action === 'run' || job || !entry?.uid) return {};
  return { task: { type: 'check', address: task.address, uid: task.uid, wait: task.wait } };
}
