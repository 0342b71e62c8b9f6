import type { Dependency, GraphNode } from '../../model/dependency.js';
import { formatSource } from '../../model/diagnostic.js';
import { safeText } from '../safe-text.js';

/** `service: env DB_HOST`, as safe text. A reason that already starts with its rule stands alone. */
export function edgeLabel({ rule, reason }: Dependency): string {
  return safeText(reason.startsWith(rule) ? reason : `${rule}: ${reason}`);
}

/** `preferred, until ready, web.yaml:12`, as safe text. */
export function edgeTerms({ strength, gate, source, locate }: Dependency): string {
  return `${strength}, until ${gate === 'ready' ? 'ready' : 'it exists'}, ${safeText(formatSource(locate?.() ?? source))}`;
}

export function nodePlace({ type, source }: GraphNode): string {
  return `${type === 'outside' ? 'outside the input, named at ' : ''}${safeText(formatSource(source))}`;
}
