import { loopingEdges } from './components.js';
import { compareEdges, type Edge, edgesBy } from './edge.js';

/** Edges that the searches in one component may follow, for each edge that it has, and at the least. */
const EFFORT_PER_EDGE = 50;
const MINIMUM_EFFORT = 100_000;

/**
 * One shortest loop for each strongly connected component, hop by hop from its smallest node. In a component too
 * large to search from every node, it is the shortest through those that were tried.
 */
export function findCycles<E extends Edge>(edges: readonly E[]): E[][] {
  const loops = loopingEdges(edges).map((component) => {
    const leaving = edgesBy(component.sort(compareEdges), 'dependent');
    const effort = effortFor(component);
    let shortest: E[] = [];
    for (const node of leaving.keys()) {
      const loop = shortestPath(leaving, node, node, effort) ?? [];
      if (shortest.length === 0 || loop.length < shortest.length) shortest = loop;
      if (effort.left <= 0) break;
    }
    return shortest;
  });
  return loops.sort(([a], [b]) => (a && b ? compareEdges(a, b) : 0));
}

/**
 * Splits edges into an acyclic set and those that would close a loop in it. The higher an edge's rank, the sooner
 * it goes; those of rank 0 never do, and must be acyclic. The choice does not depend on the order of `edges`.
 */
export function breakCycles<E extends Edge>(
  edges: readonly E[],
  rank: (edge: E) => number,
): { kept: E[]; dropped: E[] } {
  const dropped = new Set<E>();
  for (const component of loopingEdges(edges)) {
    component.sort(compareEdges);
    const ranks = [...new Set(component.map(rank))].filter((value) => value > 0).sort((a, b) => a - b);
    for (const weakest of ranks) {
      const standing = component.filter((edge) => rank(edge) <= weakest && !dropped.has(edge));
      for (const tangle of loopingEdges(standing)) {
        for (const edge of closingEdges(tangle, (candidate) => rank(candidate) === weakest)) dropped.add(edge);
      }
    }
  }
  return { kept: edges.filter((edge) => !dropped.has(edge)), dropped: edges.filter((edge) => dropped.has(edge)) };
}

/** The weak edges to take out of one component. As far as the effort goes, none of them could be put back. */
function closingEdges<E extends Edge>(component: readonly E[], isWeak: (edge: E) => boolean): E[] {
  const suspects = backwardEdges(component, isWeak);
  const leaving = edgesBy(
    component.filter((edge) => !suspects.has(edge)),
    'dependent',
  );
  const effort = effortFor(component);
  return [...suspects].filter((edge) => {
    const { dependent, prerequisite } = edge;
    if (effort.left <= 0 || dependent === prerequisite) return true;
    if (shortestPath(leaving, prerequisite, dependent, effort)) return true;
    const siblings = leaving.get(dependent);
    if (siblings) siblings.push(edge);
    else leaving.set(dependent, [edge]);
    return false;
  });
}

/** Sorts topologically, and where that is stuck, lets a node go ahead of the prerequisites that it holds weakly. */
function backwardEdges<E extends Edge>(component: readonly E[], isWeak: (edge: E) => boolean): Set<E> {
  const arriving = edgesBy(component, 'prerequisite');
  const waiting = new Map(
    [...edgesBy(component, 'dependent')].map(([node, own]) => [
      node,
      { all: own.length, firm: own.filter((edge) => !isWeak(edge)).length },
    ]),
  );
  const loose = [...waiting].filter(([, { firm }]) => firm === 0).map(([node]) => node);
  const backward = new Set<E>();
  for (const first of loose) {
    const free = waiting.has(first) ? [first] : [];
    for (const node of free) {
      for (const edge of arriving.get(node) ?? []) {
        const counts = waiting.get(edge.dependent);
        if (!counts || edge.dependent === node) {
          backward.add(edge);
          continue;
        }
        if (--counts.all === 0) free.push(edge.dependent);
        else if (!isWeak(edge) && --counts.firm === 0) loose.push(edge.dependent);
      }
      waiting.delete(node);
    }
  }
  return backward;
}

function effortFor(component: readonly Edge[]): { left: number } {
  return { left: Math.max(MINIMUM_EFFORT, component.length * EFFORT_PER_EDGE) };
}

/** The fewest hops, and at least one, from `start` to `goal`. The edges that it follows are charged to `effort`. */
function shortestPath<E extends Edge>(
  leaving: ReadonlyMap<string, readonly E[]>,
  start: string,
  goal: string,
  effort: { left: number },
): E[] | undefined {
  const arrivedBy = new Map<string, E | undefined>([[start, undefined]]);
  for (const node of arrivedBy.keys()) {
    for (const edge of leaving.get(node) ?? []) {
      effort.left--;
      if (edge.prerequisite === goal) {
        const path: E[] = [];
        for (let hop: E | undefined = edge; hop; hop = arrivedBy.get(hop.dependent)) path.push(hop);
        return path.reverse();
      }
      if (!arrivedBy.has(edge.prerequisite)) arrivedBy.set(edge.prerequisite, edge);
    }
  }
  return undefined;
}
