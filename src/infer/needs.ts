import { append } from '../base/collections.js';
import type { Link } from './link.js';

/** The edges so far, for rules that must leave a controller's own prerequisites alone. */
export interface Needs {
  readonly add: (links: Iterable<Link>) => void;
  /** `start` and all that it waits for. */
  readonly of: (start: Iterable<string>) => Set<string>;
}

export function needsOf(earlier: readonly Link[]): Needs {
  const prerequisites = new Map<string, string[]>();
  const add = (links: Iterable<Link>): void => {
    for (const { dependent, prerequisite } of links) append(prerequisites, dependent, prerequisite);
  };
  add(earlier);
  return {
    add,
    of: (start) => {
      const reached = new Set(start);
      for (const id of reached) for (const next of prerequisites.get(id) ?? []) reached.add(next);
      return reached;
    },
  };
}
