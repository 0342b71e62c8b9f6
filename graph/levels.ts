import { DirectedGraph } from 'graphology';
import { forEachNodeInTopologicalOrder } from 'graphology-dag';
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
  // graphology keeps neighbours in plain objects, where a node called `constructor` would not be safe.
  const keys = new Map<string, string>();
  const graph = new DirectedGraph<{ id: string; level: number }>();
  for (const id of nodes) {
    if (!keys.has(id)) keys.set(id, graph.addNode(`n${keys.size}`, { id, level: 0 }));
  }
  for (const edge of edges) {
    const [first, second] = [keys.get(edge.prerequisite), keys.get(edge.dependent)];
    if (first && second) graph.mergeEdge(first, second);
  }

  const levels = new Map<string, number>();
  forEachNodeInTopologicalOrder(graph, (key, node) => {
    if (takesLevel(node.id)) node.level++;
    levels.set(node.id, node.level);
    graph.forEachOutNeighbor(key, (_, dependent) => {
      dependent.level = Math.max(dependent.level, node.level);
    });
  });
  return levels;
}
