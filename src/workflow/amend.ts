import type { Step } from '../model/plan.js';
import type { Entry, StackRecord } from '../model/record.js';
import type { Task } from '../model/work.js';
import { TRIGGERED } from '../plan/decide/jobs.js';
import type { Proposal } from './stacks/plan.js';

/** What a step does in place of what was planned. With no task it does nothing, and only keeps its place in the order. */
export interface Amendment {
  readonly note?: string;
  readonly task?: Task;
  /** Changes to the object's entry, which otherwise stays as the record has it. */
  readonly entry?: Partial<Entry>;
}

/** A plan that does less: the steps for which `amendmentOf` answers no longer write, and need no consent. */
export function amend(
  proposal: Proposal,
  record: StackRecord | undefined,
  amendmentOf: (step: Step, task: Task | undefined) => Amendment | undefined,
): Proposal {
  const { work } = proposal;
  const tasks = { ...work.tasks };
  const amended = new Map<string, Amendment>();
  const untouched = new Set<string>();
  const steps = work.plan.steps.map((step): Step => {
    const amendment = amendmentOf(step, tasks[step.id]);
    if (!amendment) {
      untouched.add(step.resource);
      return step;
    }
    const { note, task } = amendment;
    amended.set(step.resource, amendment);
    if (task) tasks[step.id] = task;
    else delete tasks[step.id];
    const action = task?.type === 'delete' ? 'delete' : 'keep';
    return { ...step, action, changes: [], notes: note ? [note] : [], takesAlong: undefined };
  });
  // A hook has a step for each of its phases, and one entry for all.
  for (const resource of untouched) amended.delete(resource);
  const stored = new Map(record?.entries.map((entry) => [entry.id, entry]));
  const entries = work.intent.entries.flatMap((entry): Entry | [] => {
    const amendment = amended.get(entry.id);
    if (!amendment) return entry;
    const before = stored.get(entry.id);
    return before || amendment.entry
      ? { id: entry.id, apiVersion: entry.apiVersion, ...before, ...amendment.entry }
      : [];
  });
  const consents = work.consents.filter(
    ({ resource }) => !amended.has(resource) || amended.get(resource)?.task?.type === 'delete',
  );
  return {
    ...proposal,
    work: { ...work, tasks, consents, plan: { ...work.plan, steps }, intent: { ...work.intent, entries } },
  };
}

/** A Job that the planner runs again because an object that it fills in has been made anew. */
export function isTriggered({ notes }: Step): boolean {
  return notes.some((note) => note.startsWith(TRIGGERED));
}
