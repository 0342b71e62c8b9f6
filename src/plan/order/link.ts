import { append } from '../../base/collections.js';
import type { Dependency } from '../../model/dependency.js';
import type { Link } from '../../model/plan.js';

/** The links of each step and barrier. An id that no decision has is a barrier. */
export type Links = Map<string, Link[]>;

export function add(links: Links, dependent: string, link: Link): void {
  if (!link.stack && !links.has(link.step)) links.set(link.step, []);
  append(links, dependent, link);
}

export function required(step: string, rule: Link['rule'], reason: string): Link {
  return { step, rule, reason, strength: 'required', gate: 'ready' };
}

/** What was broken before this run must not hold back a fix, unless someone has declared that it must. */
export function linkFor({ rule, reason, strength, gate }: Dependency, step: string, isBroken: boolean): Link {
  // A wave is declared, so an edge of one that closed no loop is not given up for patience.
  if (rule === 'wave') return { ...required(step, rule, reason), gate };
  return { step, rule, reason, strength, gate: isBroken && strength === 'preferred' ? 'exists' : gate };
}
