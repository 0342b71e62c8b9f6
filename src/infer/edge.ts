import { append } from '../base/collections.js';
import type { Dependency, Gate, Rule } from '../model/dependency.js';
import type { Resource } from '../model/resource.js';
import type { Locate } from './locate.js';

/** An edge as a rule proposes it. */
export interface Link extends Dependency {
  /** The evidence is thin, so in a loop it goes before the edges of any rule. */
  readonly tentative?: boolean;
  /** It orders deletes and nothing else. */
  readonly teardownOnly?: boolean;
}

const REQUIRED: readonly Rule[] = ['namespace', 'crd', 'depends-on', 'wave'];

/** An edge whose reason stands in the dependent's manifest. */
export function link(
  rule: Rule,
  dependent: Pick<Resource, 'id' | 'source'>,
  prerequisite: Pick<Resource, 'id'>,
  reason: string,
  gate: Gate = 'ready',
  locate?: Locate,
): Link {
  const strength = REQUIRED.includes(rule) ? 'required' : 'preferred';
  return {
    dependent: dependent.id,
    prerequisite: prerequisite.id,
    rule,
    reason,
    strength,
    gate,
    source: dependent.source,
    locate,
  };
}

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
