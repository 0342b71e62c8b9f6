import { breakCycles } from '../../../graph/cycles.js';
import { levelsOf } from '../../../graph/levels.js';
import { compareText, groupBy } from '../../base/collections.js';
import type { Barrier, Link, Step } from '../../model/plan.js';
import type { RecordedEdge } from '../../model/record.js';
import { type Decision, type Planning, stepId } from '../decision.js';
import { linkSteps } from './links.js';
import { type Linked, linkToOthers } from './stack-links.js';

export interface Unscheduled {
  readonly planning: Planning;
  readonly decisions: readonly Decision[];
  readonly teardown: readonly RecordedEdge[];
  readonly unhealthy: ReadonlySet<string>;
}

/** How readily a link between stacks gives way. Those between objects come in between. */
const YIELDS: Partial<Record<Link['rule'], number>> = { stack: 1, phase: 3 };

/** Puts the decisions of all the stacks of a run in one order, with levels that hold across them. */
export function schedule(stacks: readonly Unscheduled[]): { steps: Step[]; barriers: Barrier[] }[] {
  const all = new Map(
    stacks.map((one): [string, Linked] => {
      const links = linkSteps(one.decisions, one.teardown, one.unhealthy, one.planning);
      return [
        one.planning.stack.name,
        { ...one, links, byResource: groupBy(one.decisions, ({ resource }) => resource) },
      ];
    }),
  );
  if (all.size > 1) for (const stack of all.values()) linkToOthers(stack, all);

  const edges = [...all].flatMap(([name, { links }]) =>
    [...links].flatMap(([id, after]) =>
      after.map((link) => ({ dependent: `${name} ${id}`, prerequisite: `${link.stack ?? name} ${link.step}`, link })),
    ),
  );
  // The graph has no cycle, but the phases of two stacks can still wait for each other.
  const rank = ({ link }: { link: Link }): number => (link.stack ? (YIELDS[link.rule] ?? 2) : 0);
  const { kept, dropped } = all.size > 1 ? breakCycles(edges, rank) : { kept: edges, dropped: [] };
  const lost = new Set(dropped.map(({ link }) => link));
  const steps = new Set([...all].flatMap(([name, { decisions }]) => decisions.map((one) => `${name} ${stepId(one)}`)));
  const nodes = [...all].flatMap(([name, { links }]) => [...links.keys()].map((id) => `${name} ${id}`));
  const levels = levelsOf(nodes, kept, (key) => steps.has(key));

  return [...all].map(([name, { decisions, links }]) => {
    const after = (id: string): Link[] => (links.get(id) ?? []).filter((link) => !lost.has(link));
    const levelOf = (decision: Decision): number => levels.get(`${name} ${stepId(decision)}`) ?? 1;
    const last = decisions.reduce((most, one) => (one.phase === 'on-failure' ? most : Math.max(most, levelOf(one))), 0);
    const placed = decisions.map((decision): Step => {
      const { resource, action, phase, source, changes, notes, takesAlong } = decision;
      const [id, level] = [stepId(decision), levelOf(decision) + (phase === 'on-failure' ? last : 0)];
      return { id, resource, action, phase, level, source, changes, notes, takesAlong, after: after(id) };
    });
    return {
      steps: placed.sort((a, b) => a.level - b.level || compareText(a.id, b.id)),
      barriers: [...links.keys()].flatMap((id) => (steps.has(`${name} ${id}`) ? [] : { id, after: after(id) })),
    };
  });
}
