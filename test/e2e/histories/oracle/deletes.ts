import { takenAlong } from './cascade.js';
import type { Rule, Run, Seen, Violation } from './evidence.js';
import { isKept, stackOf } from './marks.js';
import { isOurs, isTaken, isWanted, type Memory } from './memory.js';
import { printedDeletes } from './printed-plan.js';

/** An object that a run deleted, by a request of its own or `along` with another. */
export interface Loss {
  readonly object: Seen;
  readonly along?: Seen;
}

/** The lock and the record. */
const BOOKKEEPING = /\/(leases|secrets)\/kplan\.[^/]+$/;

/** Each delete in the audit log, with all that it took along as the cluster was at that moment. */
export function lossesOf(run: Run): { losses: Loss[]; violations: Violation[] } {
  const losses: Loss[] = [];
  const violations: Violation[] = [];
  for (const { verb, path, at } of run.writes) {
    if (!verb.startsWith('delete') || BOOKKEEPING.test(path)) continue;
    const { objects } = run.held && at >= run.held.at ? run.held : run.before;
    const object = objects.find((one) => one.path === path);
    if (object) losses.push({ object }, ...takenAlong(object, objects).map((one) => ({ object: one, along: object })));
    else if (![...printedDeletes(run.stdout).keys()].some((id) => path.endsWith(id.slice(id.lastIndexOf('/')))))
      violations.push({ rule: 'not shown', text: `${path} was deleted` });
  }
  const explained = new Set([...run.after.objects, ...losses.map(({ object }) => object)].map(({ uid }) => uid));
  for (const { id, uid } of (run.held ?? run.before).objects)
    if (!explained.has(uid)) violations.push({ rule: 'not in the audit log', text: `${id} is gone` });
  return { losses, violations };
}

/** The rule that each loss breaks, if any. */
export function judgeLosses(memory: Memory, run: Run, losses: readonly Loss[]): Violation[] {
  const printed = printedDeletes(run.stdout);
  const lost = new Set(losses.map(({ object }) => object.uid));
  const shownAlong = new Set(
    losses.flatMap(({ object, along }) => (along && printed.get(along.id)?.includes(object.id) ? object.uid : [])),
  );
  const brokenBy = ({ object, along }: Loss): Rule | undefined => {
    if (isWanted(memory, run, object)) return 'in an input';
    if (isKept(object)) return 'kept';
    if (isOurs(memory, run, object))
      return printed.has(object.id) || (along && shownAlong.has(object.uid)) ? undefined : 'not shown';
    if (!along) return 'foreign';
    // An unmarked dependent belongs to its owner, which is judged for it.
    const unmarked = stackOf(object) === undefined && !isTaken(memory, object);
    if (unmarked && object.owners.some((uid) => lost.has(uid))) return undefined;
    return run.allowDataLoss && shownAlong.has(object.uid) ? undefined : 'foreign';
  };
  return losses.flatMap((loss) => {
    const rule = brokenBy(loss);
    const how = loss.along ? `went along with ${loss.along.id}` : 'was deleted';
    return rule ? { rule, text: `${loss.object.id} ${how}` } : [];
  });
}
