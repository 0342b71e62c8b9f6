import type { Dice } from './dice.js';
import { type Declared, type Edit, stacksOf } from './history.js';
import { KEEP, LEAVE_ALONE } from './marks.js';
import { crdOf, dataNamespace, holds, idOf, isContainer, type Kind, type Ref, refOf } from './objects.js';

/** Each stack has one object that nothing else happens to, so that its input is never empty. */
export const ANCHOR = 'anchor';

export const isAnchor = ({ name }: Ref) => name.startsWith(ANCHOR);

/** The files of a project, and the random edits of them. */
export function projectFiles(dice: Dice, home: string) {
  const stacks = stacksOf(home);
  const declared = new Map<string, Declared>();
  const dropped: Ref[] = [];
  const kinds: Kind[] = ['ConfigMap', 'ConfigMap', 'Secret'];
  const containers = [
    ...(dice.chance(0.55) ? [dataNamespace(home)] : []),
    ...(dice.chance(0.3) ? [crdOf(home, 'Kettle')] : []),
  ];
  let edits: Edit[] = [];

  const all = () => [...declared.values()];
  const ordinary = () => all().filter((object) => !isAnchor(object) && !isContainer(object));
  const has = (ref: Ref) => declared.has(idOf(ref));
  const put = (object: Declared) => void declared.set(idOf(object), object);
  const note = (type: string, ref: Ref, rest = '') =>
    void edits.push({ type, text: `${type} ${idOf(ref)} ${rest}`.trim() });

  function add(ref: Ref, type = 'add') {
    const stack = dice.pick(stacks);
    put({ ...ref, stack, version: 1, mark: undefined });
    note(type, ref, `to ${stack}`);
  }
  function drop(ref: Ref, type = 'drop') {
    declared.delete(idOf(ref));
    dropped.push(ref);
    note(type, ref);
  }
  function fresh(kind = dice.pick(has(crdOf(home, 'Kettle')) ? [...kinds, 'Kettle' as const] : kinds)): Ref {
    const data = dataNamespace(home);
    return refOf(home, kind, dice.name('object'), has(data) && dice.chance(0.4) ? data.name : home);
  }

  /** Each is given an object of the files that is no container. */
  const EDITS = {
    add: () => add(fresh()),
    'add again': () => add(dice.pick(dropped.filter((ref) => !has(ref))) ?? fresh(), 'add again'),
    drop: (object: Declared) => drop(object),
    edit(object: Declared) {
      put({ ...object, version: object.version + 1 });
      note('edit', object);
    },
    rename(object: Declared) {
      const name = dice.name('object');
      declared.delete(idOf(object));
      put({ ...object, name });
      note('rename', object, `to ${name}`);
    },
    move(object: Declared) {
      const moved = (dice.chance(0.25) && dice.pick(all().filter(isContainer))) || object;
      const stack = dice.pick(stacks.filter((other) => other !== moved.stack));
      put({ ...moved, stack });
      note('move', moved, `to ${stack}`);
    },
    'mark in the input'(object: Declared) {
      const mark = dice.pick([KEEP[0], ...LEAVE_ALONE]);
      put({ ...object, mark });
      note('mark in the input', object, mark.join('='));
    },
    'drop a container'(object: Declared) {
      const container = dice.pick(all().filter(isContainer));
      if (!container) return drop(object);
      if (dice.chance(0.85)) for (const held of all().filter((one) => holds(container, one))) drop(held);
      drop(container, 'drop a container');
    },
  };
  const WEIGHTS = { add: 3, 'add again': 1, drop: 3, edit: 1, rename: 2, move: 4, 'mark in the input': 1 };

  for (const stack of stacks) put({ ...refOf(home, 'ConfigMap', `${ANCHOR}-${stack}`), stack, version: 1 });
  for (const container of containers) add(container);
  if (has(crdOf(home, 'Kettle'))) add(fresh('Kettle'));
  for (let count = 0; count < 5; count++) add(fresh());

  return {
    all,
    edit() {
      const object = dice.pick(ordinary());
      EDITS[object ? dice.weighted({ ...WEIGHTS, 'drop a container': 4 }) : 'add'](object);
    },
    /** Adds an object of a kind that the cluster does not serve yet. */
    addLate(kind: Kind) {
      add(
        refOf(home, kind, dice.name('object')),
        kind === 'Fabric' ? 'add late, cluster-scoped' : 'add late, namespaced',
      );
      kinds.push(kind);
    },
    /** Gives every stack something to write before it deletes. */
    editAnchors() {
      for (const anchor of all().filter(isAnchor)) put({ ...anchor, version: anchor.version + 1 });
    },
    /** Declares again each Namespace or CRD that the files need and lack. */
    complete() {
      for (const container of containers)
        if (!has(container) && all().some((object) => holds(container, object))) add(container, 'add again');
    },
    /** The edits since the last call. */
    takeEdits() {
      const made = edits;
      edits = [];
      return made;
    },
  };
}
