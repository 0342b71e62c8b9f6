import { type Digraph, digraphOf, keyOf } from './digraph.js';
import type { Edge } from './edge.js';

interface Vertex {
  /** The neighbours that are still to be followed. */
  readonly next: string[];
  /** The order of discovery. */
  readonly index: number;
  low: number;
  /** The index of the root of its strongly connected component, once that is known. */
  component?: number;
}

/** The edges that lie on a loop, grouped by strongly connected component, each group in the order given. */
export function loopingEdges<E extends Edge>(edges: readonly E[]): E[][] {
  // Every node of a loop is both a dependent and a prerequisite. Most are not, and need not be put in the graph.
  const dependents = new Set(edges.map((edge) => edge.dependent));
  const prerequisites = new Set(edges.map((edge) => edge.prerequisite));
  const inner = edges.filter((edge) => prerequisites.has(edge.dependent) && dependents.has(edge.prerequisite));
  const vertices = findComponents(digraphOf(inner));
  const groups = new Map<number | undefined, E[]>();
  for (const edge of inner) {
    const component = vertices.get(keyOf(edge.dependent))?.component;
    if (component !== vertices.get(keyOf(edge.prerequisite))?.component) continue;
    const group = groups.get(component);
    if (group) group.push(edge);
    else groups.set(component, [edge]);
  }
  return [...groups.values()];
}

/**
 * Tarjan's algorithm, with its call stack as a list. That of graphology-components recurses, and overflows the stack
 * on a chain of 20,000 nodes.
 */
function findComponents<E extends Edge>(graph: Digraph<E>): Map<string, Vertex> {
  const vertices = new Map<string, Vertex>();
  const unassigned: Vertex[] = [];
  const discover = (key: string): Vertex => {
    const vertex = { next: graph.inNeighbors(key), index: vertices.size, low: vertices.size };
    vertices.set(key, vertex);
    unassigned.push(vertex);
    return vertex;
  };
  for (const start of graph.nodes()) {
    const path = vertices.has(start) ? [] : [discover(start)];
    for (let current = path.at(-1); current; current = path.at(-1)) {
      const key = current.next.pop();
      if (key) {
        const next = vertices.get(key);
        if (!next) path.push(discover(key));
        else if (next.component === undefined) current.low = Math.min(current.low, next.index);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.low = Math.min(parent.low, current.low);
      if (current.low === current.index) {
        for (const member of unassigned.splice(unassigned.lastIndexOf(current))) member.component = current.index;
      }
    }
  }
  return vertices;
}
