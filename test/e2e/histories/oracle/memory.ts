import type { Run, Seen } from './evidence.js';
import { restores, stackOf, takeovers } from './marks.js';

/** What the oracle knows from the earlier runs of a history. */
export interface Memory {
  /** The takeovers and restores after which kplan was told to have the object again. */
  readonly adopted: Set<string>;
  /** By UID, the first stack that an object was in. */
  readonly firstStack: Map<string, string>;
  /** The ids that kplan may spare or delete: a manifest once had a mark, or an adoption was cut short. */
  readonly optional: Set<string>;
  /** By id, the stack whose files had it at the last apply that succeeded. */
  readonly lastApplied: Map<string, string>;
}

export const emptyMemory = (): Memory => ({
  adopted: new Set(),
  firstStack: new Map(),
  optional: new Set(),
  lastApplied: new Map(),
});

/** Takes in what a run is asked to do. It is called before the run is judged. */
export function remember(memory: Memory, run: Run): void {
  for (const { id, marked } of run.files) if (marked) memory.optional.add(id);
  if (run.verb === 'apply' && run.succeeded) for (const { id, stack } of run.files) memory.lastApplied.set(id, stack);
  for (const object of run.before.objects) {
    const stack = stackOf(object);
    if (stack && !memory.firstStack.has(object.uid)) memory.firstStack.set(object.uid, stack);
    // A run that was refused has adopted nothing.
    if (run.writes.length === 0) continue;
    const applied = run.applied.some(({ id }) => id === object.id);
    // `--adopt` takes from another tool only what the input has, but takes back all of a stack that was restored.
    const adopted = [
      ...(applied && run.adopt ? takeovers(object) : []),
      ...(applied || (run.adopt && run.stacks.includes(stack)) ? restores(object) : []),
    ].filter((one) => !memory.adopted.has(one));
    for (const one of adopted) memory.adopted.add(one);
    if (adopted.length > 0 && !run.succeeded) memory.optional.add(object.id);
  }
}

export const isTaken = ({ adopted }: Memory, object: Seen) => takeovers(object).some((one) => !adopted.has(one));

export const isRestored = ({ adopted }: Memory, object: Seen) => restores(object).some((one) => !adopted.has(one));

/** Whether the object is one that the run's stacks own. */
export const isOurs = (memory: Memory, run: Run, object: Seen) =>
  run.stacks.includes(stackOf(object)) && !isTaken(memory, object) && !isRestored(memory, object);

/** Whether an input that still counts has the object. */
export function isWanted(memory: Memory, run: Run, { id, uid }: Seen): boolean {
  if (run.applied.some((wanted) => wanted.id === id)) return true;
  const stack = run.files.find((wanted) => wanted.id === id)?.stack;
  if (stack === undefined) return false;
  if (run.verb !== 'rollback') return run.verb === 'forget' || !run.stacks.includes(stack);
  // A rollback undoes only what its own stack created. It reads no files, so it misses a move that no apply has seen.
  const stacks = [memory.firstStack.get(uid), memory.lastApplied.get(id)];
  return stacks.some((one) => one !== undefined && !run.stacks.includes(one));
}
