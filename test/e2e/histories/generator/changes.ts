import type { Dice } from './dice.js';
import type { Change, Mark } from './history.js';
import { KEEP, LEAVE_ALONE, OWNERS } from './marks.js';
import { isContainer, type Ref, refOf } from './objects.js';

/** Something that a person, a controller or another tool does to this object, or puts in it or under it. */
export function changesTo(dice: Dice, home: string, object: Ref): Change[] {
  const marks = {
    keep: (): Mark => dice.pick(KEEP),
    'leave alone': (): Mark => dice.pick(LEAVE_ALONE),
    take: (): Mark => [dice.pick(Object.keys(OWNERS)), dice.name('release')],
  };
  const anyMark = () => dice.weighted({ keep: 2, 'leave alone': 2, take: 2 });
  const mark = (target: Ref): Change => {
    const type = anyMark();
    const made = marks[type]();
    // A person may set a tool's mark for it, as Helm asks before it takes an object.
    const manager = type === 'take' && dice.chance(0.5) ? OWNERS[made[0]] : 'kubectl-annotate';
    return { type, object: target, mark: made, manager };
  };

  if (isContainer(object) && dice.chance(0.85)) {
    const name = dice.name('foreign');
    const foreign =
      object.kind === 'Namespace'
        ? refOf(home, dice.pick(['ConfigMap', 'Secret'] as const), name, object.name)
        : refOf(home, 'Kettle', name);
    return [{ type: 'foreign', object: foreign, mark: dice.chance(0.25) ? marks[anyMark()]() : undefined }];
  }
  if (dice.chance(0.55)) return [mark(object)];

  const under = (owner: Ref) => {
    const dependent = refOf(home, dice.pick(['ConfigMap', 'Secret'] as const), dice.name('dependent'), owner.namespace);
    return { type: 'dependent', object: dependent, owner } as const;
  };
  const child = under(object);
  const chain = dice.chance(0.3) ? [child, under(child.object)] : [child];
  return dice.chance(0.6) ? [...chain, mark(chain[chain.length - 1].object)] : chain;
}
