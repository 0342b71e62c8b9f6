import { compareText } from '../base/collections.js';
import { isBarrier } from '../model/id.js';
import type { Entry, RecordedEdge } from '../model/record.js';
import type { Decision, Planning } from './decision.js';

/** The entries as they must stand before the first write: all that exists, and all that is about to. */
export function intendedEntries(
  decisions: readonly Decision[],
  examined: ReadonlySet<string>,
  { record }: Planning,
): Entry[] {
  const entries = new Map(record.entries.filter(({ id }) => !examined.has(id)).map((entry) => [entry.id, entry]));
  for (const { entry } of decisions) if (entry) entries.set(entry.id, entry);
  return [...entries.values()].sort((a, b) => compareText(a.id, b.id));
}

/** The input's teardown order, and the recorded edges of the entries that have left the input but are still there. */
export function intendedEdges(entries: readonly Entry[], { record, graph, byId, operation }: Planning): RecordedEdge[] {
  if (operation === 'destroy') return [...record.edges];
  const leaving = new Set(entries.flatMap(({ id }) => (byId.has(id) ? [] : id)));
  const old = record.edges.filter(
    ([dependent, prerequisite]) =>
      leaving.has(dependent) ||
      leaving.has(prerequisite) ||
      (leaving.size > 0 && isBarrier(dependent) && isBarrier(prerequisite)),
  );
  // An object's Namespace is in its id, so that edge need not be stored.
  const current = graph.teardown
    .filter(({ rule }) => rule !== 'namespace')
    .map(({ dependent, prerequisite, rule }): RecordedEdge => [dependent, prerequisite, rule]);
  return [...new Map([...old, ...current].map((edge) => [`${edge[0]} ${edge[1]}`, edge])).values()];
}
