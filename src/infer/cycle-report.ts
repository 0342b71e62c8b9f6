import { findCycles } from '../../graph/cycles.js';
import { type Detail, type Diagnostic, problem } from '../model/diagnostic.js';
import { isBarrier, parseId } from '../model/id.js';
import { shortId } from './catalog.js';
import type { ProposedEdge } from './edge.js';

/** One error for each strongly connected component of required edges, with the hops of its shortest cycle. */
export function cycleErrors(required: readonly ProposedEdge[]): Diagnostic[] {
  return findCycles(required).map((loop) => {
    const details = loop.flatMap((hop, index): Detail[] => {
      if (isBarrier(hop.dependent)) return [];
      const last = isBarrier(hop.prerequisite) ? (loop[(index + 1) % loop.length] ?? hop) : hop;
      const target = shortId(parseId(last.prerequisite), parseId(hop.dependent).namespace);
      const source = hop.locate?.() ?? hop.source;
      if (hop.rule === 'wave') {
        const text =
          last === hop ? `after ${target} (${hop.reason})` : `in ${hop.reason}, after ${target} in ${last.reason}`;
        return [{ resource: hop.dependent, source, text }];
      }
      const text = hop.spelledDependsOn ? `depends-on ${target}` : `after ${target} (${hop.reason})`;
      return [{ resource: hop.dependent, source, text }];
    });
    const hint = loop.some(({ rule }) => rule === 'wave')
      ? 'remove one of these annotations, or move an object to another wave'
      : 'remove one of these annotations';
    return problem('dependency-cycle', 'dependency cycle', { details, hint });
  });
}
