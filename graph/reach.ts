import { type Edge, edgesBy } from './edge.js';

/** `start` and everything that it waits for, or everything that waits for it, however indirectly. */
export function reachable(
  start: Iterable<string>,
  edges: Iterable<Edge>,
  direction: 'prerequisites' | 'dependents',
): Set<string> {
  const [near, far] =
    direction === 'prerequisites' ? (['dependent', 'prerequisite'] as const) : (['prerequisite', 'dependent'] as const);
  const leaving = edgesBy(edges, near);
  const reached = new Set(start);
  for (const node of reached) {
    for (const edge of leaving.get(node) ?? []) reached.add(edge[far]);
  }
  return reached;
}
