import { DirectedGraph } from 'graphology';
import type { Edge } from './edge.js';

/** Arcs run from prerequisite to dependent, in the order of work. One arc holds all the edges between two nodes. */
export type Digraph<E extends Edge> = DirectedGraph<{ id: string }, { edges: E[] }>;

/** graphology keeps neighbours in plain objects, where `constructor` is taken and integers lose their order. */
export function keyOf(id: string): string {
  return `#${id}`;
}

/** `nodes` and the ends of `edges`. Nodes, and each node's neighbours, stay in the order given. */
export function digraphOf<E extends Edge>(edges: Iterable<E>, nodes: Iterable<string> = []): Digraph<E> {
  const graph: Digraph<E> = new DirectedGraph();
  for (const id of nodes) addNode(graph, id);
  for (const edge of edges) addEdge(graph, edge);
  return graph;
}

function addNode<E extends Edge>(graph: Digraph<E>, id: string): string {
  const key = keyOf(id);
  return graph.hasNode(key) ? key : graph.addNode(key, { id });
}

export function addEdge<E extends Edge>(graph: Digraph<E>, edge: E): void {
  const [source, target] = [addNode(graph, edge.prerequisite), addNode(graph, edge.dependent)];
  const arc = graph.edge(source, target);
  if (arc) graph.getEdgeAttribute(arc, 'edges').push(edge);
  else graph.addEdgeWithKey(graph.size, source, target, { edges: [edge] });
}

/** The edges from a node toward its prerequisites or its dependents. An unknown node has none. */
export function edgesFrom<E extends Edge>(graph: Digraph<E>, id: string, toward: keyof Edge): E[] {
  const key = keyOf(id);
  if (!graph.hasNode(key)) return [];
  return graph[toward === 'dependent' ? 'mapOutEdges' : 'mapInEdges'](key, (_, { edges }) => edges).flat();
}
