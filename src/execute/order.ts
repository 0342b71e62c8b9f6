import type { WalkLink, WalkNode } from '../../graph/walk.js';
import { groupBy } from '../model/group-by.js';
import type { Link, Plan, Step } from '../model/plan.js';

export type Schedule = 'graph' | 'levels';

/** A step's id across all the stacks of a run. */
export function keyOf(stack: string, step: string): string {
  return `${stack} ${step}`;
}

/** The plans as one graph for the walker. Both schedules are the same walk: `levels` only adds barriers. */
export function walkNodes(
  plans: readonly Plan[],
  include: (plan: Plan, step: Step) => boolean,
  schedule: Schedule,
): WalkNode[] {
  const linksOf = (stack: string, after: readonly Link[]): WalkLink[] =>
    after.map((link) => ({
      prerequisite: keyOf(link.stack ?? stack, link.step),
      gate: link.gate,
      soft: link.strength === 'preferred',
    }));
  const barriers = plans.flatMap(({ stack, barriers: all }) =>
    all.map(({ id, after }) => ({ id: keyOf(stack, id), after: linksOf(stack, after), barrier: true })),
  );
  const steps = plans.flatMap((plan) =>
    plan.steps
      .filter((step) => include(plan, step))
      .map(({ id, after, action, level }) => ({
        id: keyOf(plan.stack, id),
        after: linksOf(plan.stack, after),
        releasable: action === 'create',
        level,
      })),
  );
  if (schedule === 'graph') return [...steps, ...barriers];

  // What may need its dependents in order to turn healthy, such as a claim, cannot hold its level until then.
  const lazy = new Set(
    steps.flatMap(({ after }) => after.filter(({ gate }) => gate === 'exists').map((link) => link.prerequisite)),
  );
  const levels = [...groupBy(steps, ({ level }) => level)].sort(([a], [b]) => a - b);
  const leveled = levels.flatMap(([level, members], index): WalkNode[] => {
    const previous: WalkLink[] =
      index === 0 ? [] : [{ prerequisite: `level ${levels[index - 1]?.[0]}`, gate: 'ready', soft: true }];
    const done = members.map(
      ({ id }): WalkLink => ({ prerequisite: id, gate: lazy.has(id) ? 'exists' : 'ready', tolerant: true }),
    );
    return [
      ...members.map((member) => ({ ...member, after: [...member.after, ...previous] })),
      { id: `level ${level}`, after: [...done, ...previous], barrier: true },
    ];
  });
  return [...leveled, ...barriers];
}
