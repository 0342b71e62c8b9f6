import { changesTo } from './changes.js';
import { type Dice, diceOf } from './dice.js';
import { isAnchor, projectFiles } from './files.js';
import { type Change, type Command, type Declared, type Step, stacksOf } from './history.js';
import { crdOf, holds, idOf, isContainer } from './objects.js';

const STEPS = 5;
/** About how many writes a run makes. A kill past the last one falls on the release of the lock. */
const WRITES = 12;

function randomCommand(dice: Dice, all: string[], earlier: readonly Step[], restored: boolean): Command {
  const { command: last, input } = earlier[earlier.length - 1];
  const hasPast = earlier.length > 1 && last.verb === 'apply';
  const verb = dice.weighted({ apply: 12, rollback: hasPast ? 6 : 0, destroy: hasPast ? 4 : 1, forget: 1 });
  const stacks = verb === 'rollback' || dice.chance(0.3) ? [dice.pick(all)] : all;
  if (verb === 'forget') {
    const target = dice.chance(0.5) && dice.pick(input.filter((one) => stacks.includes(one.stack) && !isAnchor(one)));
    return { verb, stacks, adopt: false, allowDataLoss: false, target: target ? idOf(target) : undefined };
  }
  const back = verb === 'rollback' ? dice.between(1, 3) : undefined;
  return { verb, stacks, back, adopt: dice.chance(restored ? 0.5 : 0.15), allowDataLoss: dice.chance(0.6) };
}

/** What the command is likely to delete, which is where a change to the cluster matters most. */
function atRisk({ verb, stacks }: Command, earlier: readonly Step[], input: readonly Declared[]): Declared[] {
  const own = (objects: readonly Declared[]) => objects.filter((one) => stacks.includes(one.stack) && !isAnchor(one));
  const without = (objects: readonly Declared[], others: readonly Declared[]) =>
    objects.filter((one) => !others.map(idOf).includes(idOf(one)));
  if (verb === 'apply') return without(own(earlier[earlier.length - 1].input), input);
  return verb === 'rollback' ? without(own(input), own(earlier[0].input)) : own(input);
}

/** The objects that someone will change. */
function targetsOf(dice: Dice, command: Command, earlier: readonly Step[], input: readonly Declared[]): Declared[] {
  const likely = atRisk(command, earlier, input);
  // One mark inside spares a container, and then its delete would seldom be seen.
  const odds = (one: Declared) => (isContainer(one) ? 0.7 : likely.some((other) => holds(other, one)) ? 0.1 : 0.4);
  const known = earlier[earlier.length - 1].input.filter((one) => !isAnchor(one));
  return [...likely.filter((one) => dice.chance(odds(one))), ...known.filter(() => dice.chance(0.05))];
}

/** The last step is an apply with every consent that nothing disturbs, so it must succeed. `home` only gives names. */
export function generate(seed: number, home: string): Step[] {
  const dice = diceOf(seed);
  const stacks = stacksOf(home);
  const apply: Command = { verb: 'apply', stacks, adopt: false, allowDataLoss: false };
  const files = projectFiles(dice, home);
  const late = dice.chance(0.25) && { step: dice.between(0, 1), kind: dice.weighted({ Fabric: 2, Valve: 1 }) };
  const restoreAt = dice.chance(0.3) ? dice.between(1, STEPS - 1) : STEPS;
  const steps: Step[] = [];

  for (let index = 0; index < STEPS; index++) {
    const isLate = late && late.step === index;
    const isLast = index === STEPS - 1;
    const fixed = isLast ? { ...apply, adopt: true, allowDataLoss: true } : (index === 0 || isLate) && apply;
    const command = fixed || randomCommand(dice, stacks, steps, index >= restoreAt);
    const before: Change[] = [];
    const during: Change[] = [];
    if (index > 0) {
      const edits = { apply: dice.between(2, 4), destroy: dice.between(0, 1), rollback: 0, forget: 0 }[command.verb];
      for (let count = 0; count < edits; count++) files.edit();
      if (isLast) files.complete();
      for (const target of targetsOf(dice, command, steps, files.all()))
        (!isLast && dice.chance(0.45) ? during : before).push(...changesTo(dice, home, target));
    }
    if (index === restoreAt) before.push({ type: 'restore', backup: dice.name('backup') });
    if (isLate) {
      files.addLate(late.kind);
      during.push({ type: 'late CRD', object: crdOf(home, late.kind) });
    }
    if (command.verb === 'apply' && during.length > 0) files.editAnchors();
    const side = dice.pick(['before', 'after'] as const);
    const kill = !isLast && dice.chance(0.12) ? { write: dice.between(2, WRITES), side } : undefined;
    steps.push({ edits: files.takeEdits(), input: files.all(), before, command, during, kill });
  }
  return steps;
}
