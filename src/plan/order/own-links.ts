import { breakCycles } from '../../../graph/cycles.js';
import { type Link, type StepEdge, splitStepKey, stepKey } from '../../model/plan.js';
import { stepId } from '../decision.js';
import { add } from './link.js';
import { type Linked, stepEdges } from './links.js';

/**
 * Adds the links that decisions carry themselves to an order that has no cycle. A step that only prepares a write, as an
 * old holder's delete or a claim's growth does, also waits for all else that the write waits for, and so comes just before it.
 */
export function addOwnLinks(stacks: readonly Linked[]): void {
  const steps = stacks.flatMap((stack) =>
    stack.decisions.map((decision) => ({ stack, name: stack.planning.key.name, decision, id: stepId(decision) })),
  );
  if (steps.every(({ decision }) => !decision.after?.length)) return;
  const byKey = new Map(steps.map((step) => [stepKey(step.name, step.id), step]));
  const [own, copied, early] = [new Set<Link>(), new Set<Link>(), new Set<string>()];
  for (const { stack, name, decision, id } of steps) {
    const others = [...(stack.links.get(id) ?? [])];
    for (const link of decision.after ?? []) {
      const key = stepKey(link.stack ?? name, link.step);
      const first = byKey.get(key);
      own.add(link);
      add(stack.links, id, link);
      if (!first || (first.decision.action !== 'delete' && !first.decision.statefulSet)) continue;
      early.add(key);
      for (const other of others) {
        const itsStack = other.stack ?? name;
        const copy = { ...other, stack: itsStack === first.name ? undefined : itsStack };
        copied.add(copy);
        add(first.stack.links, first.id, copy);
      }
    }
  }
  // Where that closes a loop, the link of the highest rank goes.
  const rank = ({ link, dependent }: StepEdge): number => {
    if (own.has(link)) return 1;
    if (copied.has(link)) return 4;
    if (early.has(dependent)) return 3;
    return link.strength === 'preferred' ? 2 : 0;
  };
  for (const { dependent, link } of breakCycles(stepEdges(stacks), rank).dropped) {
    const [name, id] = splitStepKey(dependent);
    const links = stacks.find(({ planning }) => planning.key.name === name)?.links;
    links?.set(id, links.get(id)?.filter((other) => other !== link) ?? []);
  }
}
