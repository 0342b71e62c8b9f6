import { type Digraph, digraphOf } from '../../../graph/digraph.js';
import type { Edge } from '../../../graph/edge.js';
import { type Link, type Step, stepKey } from '../../model/plan.js';
import { indexSteps, type StepIndex, sectionsOf } from '../plan/outline.js';
import { entryOf, type RunState, resourceLabel, type StepEntry } from '../progress/state.js';

/** The steps under one title of one plan, which fold together. */
export interface StepGroup {
  readonly key: string;
  /** Safe text. */
  readonly title: string;
  readonly entries: readonly StepEntry[];
}

/** A step, or a barrier when it has no entry. */
export interface ScheduleNode {
  readonly id: string;
  readonly stack: string;
  readonly entry?: StepEntry;
}

/** A link between two nodes, which are named by `stepKey`. */
export interface ScheduleEdge extends Edge {
  readonly link: Link;
  readonly nodes: Readonly<Record<keyof Edge, ScheduleNode>>;
}

/** What the screen needs to know about the plans, which does not change during a run. */
export interface PlanIndex {
  readonly groups: readonly StepGroup[];
  readonly stepIndexes: ReadonlyMap<string, StepIndex>;
  readonly longestId: number;
  /** Deletes and replacements, first those that take other objects along. */
  readonly destructive: readonly StepEntry[];
  /** The links of all plans. Built on first use, since most runs never ask. */
  readonly schedule: () => Digraph<ScheduleEdge>;
}

export function isDestructive({ action }: Step): boolean {
  return action === 'delete' || action === 'replace';
}

function scheduleEdges(run: RunState): ScheduleEdge[] {
  const all = run.plans.flatMap(({ stack, steps, barriers }) =>
    [...steps, ...barriers].map(({ id, after }) => ({ id, stack, after, entry: entryOf(run, stack, id) })),
  );
  const byKey = new Map(all.map((node) => [stepKey(node.stack, node.id), node]));
  return [...byKey].flatMap(([dependent, node]) =>
    node.after.flatMap((link) => {
      const prerequisite = stepKey(link.stack ?? node.stack, link.step);
      const other = byKey.get(prerequisite);
      return other ? { dependent, prerequisite, link, nodes: { dependent: node, prerequisite: other } } : [];
    }),
  );
}

export function indexPlans(run: RunState): PlanIndex {
  const groups = run.plans.flatMap(({ stack, operation, steps }) =>
    sectionsOf(steps, operation).map(({ title, steps }) => ({
      key: `group ${stack} ${title}`,
      title: resourceLabel(run, stack, title),
      entries: steps.flatMap(({ id }) => entryOf(run, stack, id) ?? []),
    })),
  );
  let schedule: Digraph<ScheduleEdge> | undefined;
  return {
    groups,
    stepIndexes: new Map(run.plans.map((plan) => [plan.stack, indexSteps(plan)])),
    longestId: run.entries.reduce((longest, { step }) => Math.max(longest, step.resource.length), 0),
    destructive: run.entries
      .filter(({ step }) => isDestructive(step))
      .sort((a, b) => (b.step.takesAlong?.length ?? 0) - (a.step.takesAlong?.length ?? 0)),
    schedule: () => (schedule ??= digraphOf(scheduleEdges(run))),
  };
}
