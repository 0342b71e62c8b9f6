import { append } from '../base/collections.js';
import type { Dependency, Gate, Rule } from '../model/dependency.js';
import type { Resource } from '../model/resource.js';
import type { Locate } from './locate.js';

/** An edge as a rule proposes it. */
export interface ProposedEdge extends Dependency {
  /** The evidence is weak, so in a cycle it is dropped before the edges of any rule. */
  readonly tentative?: boolean;
  /** It orders deletes and nothing else. */
  readonly teardownOnly?: boolean;
  /** It comes from an annotation called `depends-on`, as kplan's and kpt's are. */
  readonly spelledDependsOn?: boolean;
}

const REQUIRED: readonly Rule[] = ['namespace', 'crd', 'depends-on', 'wave'];

/** Its source is the dependent's, and its strength that of its rule. */
export function edgeOf(
  rule: Rule,
  dependent: Pick<Resource, 'id' | 'source'>,
  prerequisite: Pick<Resource, 'id'>,
  reason: string,
  gate: Gate = 'ready',
  locate?: Locate,
): ProposedEdge {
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
export interface PrerequisiteIndex {
  readonly add: (edges: Iterable<ProposedEdge>) => void;
  /** `start` and all that it waits for, directly or not. */
  readonly of: (start: Iterable<string>) => Set<string>;
}

export function prerequisiteIndex(earlier: readonly ProposedEdge[]): PrerequisiteIndex {
  const prerequisites = new Map<string, string[]>();
  const add = (edges: Iterable<ProposedEdge>): void => {
    for (const { dependent, prerequisite } of edges) append(prerequisites, dependent, prerequisite);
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
