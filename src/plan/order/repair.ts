import { reachable } from '../../../graph/reach.js';
import { stepKey } from '../../model/plan.js';
import { entriesById } from '../../model/record.js';
import { isOneShot } from '../decide/jobs.js';
import { type Decision, stepId, untouched } from '../decision.js';
import { type Linked, stepEdges } from './links.js';

/** What a watcher has chosen to carry out. */
export interface RepairChoice {
  /** The objects to put back, by `stepKey`. */
  readonly repairs: ReadonlySet<string>;
  /** The stacks that get a whole run. */
  readonly whole: ReadonlySet<string>;
}

/**
 * Narrows each stack that gets no whole run to its repairs, and to the waits for what those need. Nothing else is
 * waited for, so an unhealthy object delays only the repair of its dependents. A stack with nothing left is dropped.
 */
export function onlyRepairs(stacks: readonly Linked[], { repairs: chosen, whole }: RepairChoice): Linked[] {
  // The steps for a StatefulSet's claims and pods are part of its repair.
  const parts = stacks.flatMap(({ planning: { key }, decisions }) =>
    decisions.flatMap(({ resource, statefulSet }) =>
      statefulSet && chosen.has(stepKey(key.name, statefulSet)) ? stepKey(key.name, resource) : [],
    ),
  );
  const repairs = new Set([...chosen, ...parts]);
  const edges = stepEdges(stacks);
  const ofWholeRuns = stacks.flatMap(({ planning: { key }, decisions }) =>
    whole.has(key.name) ? decisions.map((decision) => stepKey(key.name, stepId(decision))) : [],
  );
  const needed = reachable([...repairs, ...ofWholeRuns], edges, 'prerequisites');
  const awaited = new Set(edges.flatMap(({ dependent, prerequisite }) => (needed.has(dependent) ? prerequisite : [])));

  return stacks.flatMap((stack): Linked | [] => {
    const { key, record, recordVersion, byId } = stack.planning;
    if (whole.has(key.name)) return stack;
    const entries = entriesById(record);
    const decisions = stack.decisions.flatMap((decision): Decision | [] => {
      const { resource, task, entry } = decision;
      const step = stepKey(key.name, stepId(decision));
      const isJob = isOneShot(byId.get(resource));
      if (!needed.has(step)) return [];
      if (!repairs.has(step)) return onlyWaiting(decision, !isJob && entries.get(resource)?.uid !== undefined);
      if (entry) entries.set(resource, entry);
      const isLast = task?.type === 'write' && !awaited.has(step) && !isJob;
      return isLast ? { ...decision, task: { ...task, wait: undefined } } : decision;
    });
    if (!recordVersion || decisions.length === 0) return [];
    const links = new Map([...stack.links].filter(([id]) => needed.has(stepKey(key.name, id))));
    return { ...stack, decisions, links, nextRecord: { ...record, entries: [...entries.values()] }, repair: true };
  });
}

/** An object whose own repair is put off is still waited for, if it was ever there. */
function onlyWaiting(decision: Decision, wasThere: boolean): Decision {
  const { action, task } = decision;
  if (task?.type === 'check') return decision;
  const idle = untouched(decision, undefined);
  if (task?.type !== 'write' || action === 'run' || !wasThere) return idle;
  return { ...idle, task: { type: 'check', address: task.address, uid: task.uid, wait: task.wait } };
}
