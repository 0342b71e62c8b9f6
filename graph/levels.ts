import { forEachNodeInTopologicalOrder } from 'graphology-dag';
import { digraphOf } from './digraph.js';
import type { Edge } from './edge.js';

/**
 * The level of each node, from 1: one more than that of its last prerequisite. A node that takes no level has
 * that of its last prerequisite, or 0. Edges to or from other nodes are ignored; the rest must be acyclic.
 */
export function levelsOf(
  nodes: Iterable<string>,
  edges: Iterable<Edge>,
  takesLevel: (id: string) => boolean = () => true,
): Map<string, number> {
  const known = new Set(nodes);
  const inside = [...edges].filter(({ dependent, prerequisite }) => known.has(dependent) && known.has(prerequisite));
  const graph = digraphOf(inside, known);
  const levels = new Map<string, number>();
  forEachNodeInTopologicalOrder(graph, (key, { id }) => {
    const last = graph.reduceInNeighbors(key, (level, _, before) => Math.max(level, levels.get(before.id) ?? 0), 0);
    levels.set(id, takesLevel(id) ? last + 1 : last);
  });
  return levels;
}
