import { idOf, type Ref } from './objects.js';

/** kplan looks for a stack's name in other namespaces too, so each history has names of its own. */
export const stacksOf = (home: string) => [`${home}-a`, `${home}-b`];

export type Mark = readonly [key: string, value: string];

/** An object in a stack's files. */
export interface Declared extends Ref {
  readonly stack: string;
  readonly version: number;
  readonly mark?: Mark;
}

/** What someone other than kplan does to the cluster. It is left out if what it needs is not there. */
export type Change =
  | {
      readonly type: 'keep' | 'leave alone' | 'take';
      readonly object: Ref;
      readonly mark: Mark;
      readonly manager: string;
    }
  | { readonly type: 'foreign' | 'late CRD'; readonly object: Ref; readonly mark?: Mark }
  | { readonly type: 'dependent'; readonly object: Ref; readonly owner: Ref; readonly mark?: Mark }
  | { readonly type: 'restore'; readonly backup: string };

export interface Command {
  readonly verb: 'apply' | 'rollback' | 'destroy' | 'forget';
  readonly stacks: readonly string[];
  readonly adopt: boolean;
  readonly allowDataLoss: boolean;
  /** For a rollback: how many revisions back, at most. */
  readonly back?: number;
  /** For `forget`: the id of the only object. */
  readonly target?: string;
}

export interface Edit {
  readonly type: string;
  readonly text: string;
}

/** Edits of the files, changes to the cluster, and one run. */
export interface Step {
  readonly edits: readonly Edit[];
  /** The files after the edits. */
  readonly input: readonly Declared[];
  readonly before: readonly Change[];
  readonly command: Command;
  /** Made after the plan and before the first delete, while the run is held. */
  readonly during: readonly Change[];
  readonly kill?: { readonly write: number; readonly side: 'before' | 'after' };
}

export function describeChange(change: Change): string {
  if (change.type === 'restore') return 'restore from backup';
  const owner = change.type === 'dependent' ? `of ${idOf(change.owner)}` : undefined;
  const manager = 'manager' in change ? `as ${change.manager}` : undefined;
  return [change.type, idOf(change.object), owner, change.mark?.join('='), manager].filter(Boolean).join(' ');
}
