export interface Edge {
  readonly dependent: string;
  readonly prerequisite: string;
}

/** The edges grouped by one of their ends, each group in the order given. */
export function edgesBy<E extends Edge>(edges: Iterable<E>, end: keyof Edge): Map<string, E[]> {
  const groups = new Map<string, E[]>();
  for (const edge of edges) {
    const group = groups.get(edge[end]);
    if (group) group.push(edge);
    else groups.set(edge[end], [edge]);
  }
  return groups;
}

/** By dependent and then prerequisite, in code units, so that the order is the same in every locale. */
export function compareEdges(a: Edge, b: Edge): number {
  if (a.dependent !== b.dependent) return a.dependent < b.dependent ? -1 : 1;
  if (a.prerequisite !== b.prerequisite) return a.prerequisite < b.prerequisite ? -1 : 1;
  return 0;
}
