import type { Dependency, Gate, Rule } from '../model/dependency.js';
import type { Resource } from '../model/resource.js';
import type { Locate } from './places.js';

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
