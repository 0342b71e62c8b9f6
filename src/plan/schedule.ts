import { breakCycles } from '../../graph/cycles.js';
import { levelsOf } from '../../graph/levels.js';
import { groupBy } from '../model/group-by.js';
import { compareText } from '../model/id.js';
import type { Barrier, Link, Step } from '../model/plan.js';
import type { RecordedEdge } from '../model/record.js';
import { type Decision, type Planning, stepId } from './decision.js';
import { add, type Links, linkFor, linkSteps, required } from './links.js';

export interface Unscheduled {
  readonly planning: Planning;
  readonly decisions: readonly Decision[];
  readonly teardown: readonly RecordedEdge[];
  readonly unhealthy: ReadonlySet<string>;
}

interface Linked extends Unscheduled {
  readonly links: Links;
  /** By resource: its steps, in the order of their phases. */
  readonly byResource: ReadonlyMap<string, readonly Decision[]>;
}

const DONE = 'stack done';
const WRITTEN = 'stack written';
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

function linkToOthers(own: Linked, all: ReadonlyMap<string, Linked>): void {
  const { stack, standing, operation, record } = own.planning;
  const destroying = operation === 'destroy';
  const follow = (
    dependent: Linked,
    steps: readonly Decision[],
    prerequisite: Linked,
    barrier: string,
    link: Link,
  ): void => {
    gather(prerequisite, barrier);
    for (const step of steps) add(dependent.links, stepId(step), { ...link, stack: prerequisite.planning.stack.name });
  };
  for (const edge of standing.edges) {
    const other = all.get(edge.prerequisiteStack);
    const [dependents, [prerequisite]] = [
      own.byResource.get(edge.dependent) ?? [],
      other?.byResource.get(edge.prerequisite) ?? [],
    ];
    if (!other || !prerequisite) continue;
    for (const dependent of dependents.filter(({ phase }) => phase !== 'on-failure')) {
      if (!destroying)
        add(own.links, stepId(dependent), {
          ...linkFor(edge, stepId(prerequisite), other.unhealthy),
          stack: edge.prerequisiteStack,
        });
      else
        add(other.links, stepId(prerequisite), {
          ...required(stepId(dependent), edge.rule, 'which needs it'),
          stack: stack.name,
        });
    }
  }
  for (const other of standing.dependsOn.flatMap((name) => all.get(name) ?? [])) {
    const [first, second] = destroying ? [own, other] : [other, own];
    follow(second, ordinary(second), first, DONE, required(DONE, 'stack', 'dependsOn'));
  }
  // What a stack prunes may be in use until the stacks that need it have been updated.
  for (const other of destroying ? [] : (record.needs ?? []).flatMap(({ name }) => all.get(name) ?? [])) {
    const deletes = other.decisions.filter(({ phase }) => phase === 'delete');
    if (deletes.length > 0) follow(other, deletes, own, WRITTEN, required(WRITTEN, 'phase', 'its users'));
  }
  // A Namespace that holds the records of other stacks goes after them.
  for (const other of destroying ? all.values() : []) {
    const home = own.decisions.filter(({ resource }) => resource === `Namespace/${other.planning.stack.namespace}`);
    if (other !== own && home.length > 0)
      follow(own, home, other, DONE, required(DONE, 'stack', 'it holds its record'));
  }
}

function ordinary({ decisions }: Linked): Decision[] {
  return decisions.filter(({ phase }) => phase !== 'on-failure');
}

/** Adds a barrier after a stack's steps, for other stacks to wait for. */
function gather(stack: Linked, barrier: string): void {
  if (stack.links.has(barrier)) return;
  const { operation, stack: key } = stack.planning;
  const isHome = ({ resource }: Decision): boolean =>
    operation === 'destroy' && resource === `Namespace/${key.namespace}`;
  const steps = ordinary(stack).filter((step) => !isHome(step) && (barrier === DONE || step.phase !== 'post-apply'));
  stack.links.set(
    barrier,
    steps.map((step) => required(stepId(step), 'phase', barrier)),
  );
}
