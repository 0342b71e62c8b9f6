import type { Edge } from './edge.js';

interface Vertex {
  readonly next: Vertex[];
  /** How many of `next` have been followed. */
  followed: number;
  /** The order of discovery, from 1. */
  index: number;
  low: number;
  /** The root of its strongly connected component, once that is known. */
  root?: Vertex;
}

/** The edges that lie on a loop, grouped by strongly connected component, each group in the order given. */
export function loopingEdges<E extends Edge>(edges: readonly E[]): E[][] {
  const vertices = new Map<string, Vertex>();
  const vertex = (id: string): Vertex => {
    let found = vertices.get(id);
    if (!found) {
      found = { next: [], followed: 0, index: 0, low: 0 };
      vertices.set(id, found);
    }
    return found;
  };
  for (const edge of edges) vertex(edge.dependent).next.push(vertex(edge.prerequisite));
  markRoots(vertices.values());

  const groups = new Map<Vertex | undefined, E[]>();
  for (const edge of edges) {
    const { root } = vertex(edge.dependent);
    if (root !== vertex(edge.prerequisite).root) continue;
    const group = groups.get(root);
    if (group) group.push(edge);
    else groups.set(root, [edge]);
  }
  return [...groups.values()];
}

/** Tarjan's algorithm, with its call stack as a list so that a long chain cannot overflow. */
function markRoots(vertices: Iterable<Vertex>): void {
  const open: Vertex[] = [];
  let count = 0;
  for (const start of vertices) {
    if (start.index > 0) continue;
    const path = [start];
    for (let current = path.at(-1); current; current = path.at(-1)) {
      if (current.index === 0) {
        current.index = current.low = ++count;
        open.push(current);
      }
      const next = current.next[current.followed++];
      if (next) {
        if (next.index === 0) path.push(next);
        else if (!next.root) current.low = Math.min(current.low, next.index);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.low = Math.min(parent.low, current.low);
      if (current.low === current.index) {
        for (const member of open.splice(open.lastIndexOf(current))) member.root = current;
      }
    }
  }
}
