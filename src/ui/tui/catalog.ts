import { groupBy } from '../../base/collections.js';
import type { Link, Step } from '../../model/plan.js';
import { indexSteps, type StepIndex, sectionTitle } from '../plan/outline.js';
import { type Entry, entryOf, type RunState } from '../progress/state.js';
import { subject } from '../progress/wording.js';

/** The steps under one title of one plan, which fold together. */
export interface Group {
  readonly key: string;
  /** Safe text. */
  readonly title: string;
  readonly entries: readonly Entry[];
}

/** A step, or a barrier when it has no entry. */
export interface Stop {
  readonly id: string;
  readonly stack: string;
  readonly entry?: Entry;
  readonly prerequisites: Hop[];
  readonly dependents: Hop[];
}

export interface Hop {
  readonly link: Link;
  readonly stop: Stop;
}

/** What the screen needs to know about the plans, which does not change during a run. */
export interface Catalog {
  readonly groups: readonly Group[];
  readonly stepIndexes: ReadonlyMap<string, StepIndex>;
  readonly longestId: number;
  /** Deletes and replacements, first those that take other objects along. */
  readonly destructive: readonly Entry[];
  /** Links both ways. They are joined on first use, since most runs never ask. */
  readonly stopOf: (entry: Entry) => Stop | undefined;
}

export function isDestructive({ action }: Step): boolean {
  return action === 'delete' || action === 'replace';
}

function joinLinks(run: RunState): Map<string, Map<string, Stop>> {
  const stops = new Map<string, Map<string, Stop>>();
  for (const { stack, steps, barriers } of run.plans) {
    const stopFor = (id: string): Stop => ({
      id,
      stack,
      entry: entryOf(run, stack, id),
      prerequisites: [],
      dependents: [],
    });
    stops.set(stack, new Map([...steps, ...barriers].map(({ id }) => [id, stopFor(id)])));
  }
  for (const { stack, steps, barriers } of run.plans) {
    for (const { id, after } of [...steps, ...barriers]) {
      for (const link of after) {
        const dependent = stops.get(stack)?.get(id);
        const prerequisite = stops.get(link.stack ?? stack)?.get(link.step);
        if (!dependent || !prerequisite) continue;
        dependent.prerequisites.push({ link, stop: prerequisite });
        prerequisite.dependents.push({ link, stop: dependent });
      }
    }
  }
  return stops;
}

export function catalogOf(run: RunState): Catalog {
  const groups = run.plans.flatMap(({ stack, operation }) => {
    const sections = groupBy(run.byStack.get(stack)?.values() ?? [], ({ step }) => sectionTitle(step, operation));
    return [...sections].map(([title, entries]) => ({
      key: `group ${stack} ${title}`,
      title: subject(run, stack, title),
      entries,
    }));
  });
  let stops: ReturnType<typeof joinLinks> | undefined;
  return {
    groups,
    stepIndexes: new Map(run.plans.map((plan) => [plan.stack, indexSteps(plan)])),
    longestId: run.entries.reduce((longest, { step }) => Math.max(longest, step.resource.length), 0),
    destructive: run.entries
      .filter(({ step }) => isDestructive(step))
      .sort((a, b) => (b.step.takesAlong?.length ?? 0) - (a.step.takesAlong?.length ?? 0)),
    stopOf: ({ stack, step }) => {
      stops ??= joinLinks(run);
      return stops.get(stack)?.get(step.id);
    },
  };
}
