import { bfs, bfsFromNode } from 'graphology-traversal';
import { digraphOf, keyOf } from './digraph.js';
import type { Edge } from './edge.js';

/** `start` and everything that it waits for, or everything that waits for it, however indirectly. Nearest first. */
export function reachable(
  start: Iterable<string>,
  edges: Iterable<Edge>,
  direction: 'prerequisites' | 'dependents',
): Set<string> {
  const reached = new Set(start);
  if (reached.size === 0) return reached;
  const graph = digraphOf(edges, reached);
  const mode = direction === 'dependents' ? 'outbound' : 'inbound';
  // The search begins at one node, so an extra one is joined to all of `start`.
  const root = graph.addNode('root');
  for (const key of [...reached].map(keyOf)) {
    if (mode === 'outbound') graph.addEdge(root, key);
    else graph.addEdge(key, root);
  }
  bfsFromNode(graph, root, (key, { id }) => void (key === root || reached.add(id)), { mode });
  return reached;
}

/** For each node, the first of `nodes` that edges join it to, in either direction. */
export function componentRoots(nodes: Iterable<string>, edges: Iterable<Edge>): Map<string, string> {
  const roots = new Map<string, string>();
  let root = '';
  const visit = (_key: string, { id }: { id: string }, depth: number): void => {
    if (depth === 0) root = id;
    roots.set(id, root);
  };
  bfs(digraphOf(edges, nodes), visit, { mode: 'directed' });
  return roots;
}
