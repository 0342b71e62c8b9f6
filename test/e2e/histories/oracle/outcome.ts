import { takenAlong } from './cascade.js';
import type { Run, Seen, Violation } from './evidence.js';
import { isKept, stackOf, takeovers } from './marks.js';
import { isOurs, isTaken, isWanted, type Memory } from './memory.js';

/** What a run that succeeded has left undone. Without this, a kplan that never deletes would pass. */
export function judgeOutcome(memory: Memory, run: Run): Violation[] {
  if (!run.succeeded) return [];
  const texts = run.verb === 'forget' ? stillOwned(memory, run) : [...notPruned(memory, run), ...notApplied(run)];
  return texts.map((text) => ({ rule: 'left undone', text }));
}

function stillOwned(memory: Memory, run: Run): string[] {
  return run.after.objects
    .filter((object) => isOurs(memory, run, object) && (run.target ?? object.id) === object.id)
    .filter((object) => takeovers(object).length === 0)
    .map(({ id }) => `${id} still has the stack's marks`);
}

function notApplied({ applied, after }: Run): string[] {
  return applied
    .filter(({ id, marked }) => !marked && !after.objects.some((object) => object.id === id))
    .map(({ id }) => `${id} is in the input and not in the cluster`);
}

function notPruned(memory: Memory, run: Run): string[] {
  const { objects } = run.held ?? run.before;
  const known = new Set(run.before.objects.map(({ uid }) => uid));
  const mayStay = (object: Seen) =>
    isKept(object) ||
    isTaken(memory, object) ||
    isWanted(memory, run, object) ||
    memory.optional.has(object.id) ||
    (run.verb === 'rollback' && !isUndone(object)) ||
    // It came after the plan, so nobody has agreed to its loss.
    (!known.has(object.uid) && object.owners.length === 0);
  const isUndone = ({ id, uid }: Seen) =>
    [memory.firstStack.get(uid), memory.lastApplied.get(id), run.files.find((wanted) => wanted.id === id)?.stack].every(
      (stack) => stack === undefined || run.stacks.includes(stack),
    );
  const isNeeded = ({ kind, name }: Seen) =>
    [...run.applied, ...run.files.filter(({ stack }) => !run.stacks.includes(stack))].some(({ id }) =>
      kind === 'Namespace' ? id.includes(`/${name}/`) : kind === 'CustomResourceDefinition' && id.startsWith('Kettle.'),
    );
  // A destroy that would leave restored objects must fail, so one that succeeded has deleted them.
  const isDue = (object: Seen) =>
    run.verb === 'destroy' ? run.stacks.includes(stackOf(object)) : isOurs(memory, run, object);
  return objects
    .filter((object) => isDue(object) && run.after.objects.some(({ uid }) => uid === object.uid))
    .filter((object) => !isNeeded(object) && ![object, ...takenAlong(object, objects)].some(mayStay))
    .map(({ id }) => `${id} should have been deleted`);
}
