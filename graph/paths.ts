import type { Edge } from './edge.js';

/** A shortest path, by its last edge. */
export interface Path<E extends Edge> {
  readonly edge: E;
  readonly length: number;
  readonly previous?: Path<E>;
}

/**
 * A shortest path from `start` to each node that it leads to, nearest first. `follow` gives the edges to take from
 * a node. graphology-traversal cannot do this: it reports nodes without the edge that led to them, and takes every edge.
 */
export function* shortestPaths<E extends Edge>(
  start: string,
  toward: keyof Edge,
  follow: (id: string) => readonly E[],
): Generator<Path<E>> {
  const seen = new Set<string>();
  const queue: (Path<E> | undefined)[] = [undefined];
  for (const previous of queue) {
    for (const edge of follow(previous?.edge[toward] ?? start)) {
      if (seen.has(edge[toward])) continue;
      seen.add(edge[toward]);
      const path = { edge, length: (previous?.length ?? 0) + 1, previous };
      queue.push(path);
      yield path;
    }
  }
}
