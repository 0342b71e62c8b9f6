import { loopingEdges } from './components.js';
import { addEdge, type Digraph, digraphOf, edgesFrom } from './digraph.js';
import { compareEdges, type Edge, edgesBy } from './edge.js';
import { type Path, shortestPaths } from './paths.js';

/** The searches in one component may follow this many edges for each edge that it has, which keeps them linear. */
const BUDGET_PER_EDGE = 50;
const MINIMUM_BUDGET = 100_000;

/**
 * One shortest loop for each strongly connected component, edge by edge from its smallest node. In a component too
 * large to search from every node, it is the shortest through those that were tried. graphology-dag says only
 * that a cycle exists, not where.
 */
export function findCycles<E extends Edge>(edges: readonly E[]): E[][] {
  const loops = loopingEdges(edges).map((component) => {
    const graph = digraphOf(component.sort(compareEdges));
    const budget = budgetFor(component);
    let shortest: E[] = [];
    for (const node of new Set(component.map((edge) => edge.dependent))) {
      const loop = shortestPath(graph, node, node, budget) ?? [];
      if (shortest.length === 0 || loop.length < shortest.length) shortest = loop;
      if (budget.left <= 0) break;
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
      const remaining = component.filter((edge) => rank(edge) <= weakest && !dropped.has(edge));
      for (const stillLooping of loopingEdges(remaining)) {
        for (const edge of closingEdges(stillLooping, (candidate) => rank(candidate) === weakest)) dropped.add(edge);
      }
    }
  }
  return { kept: edges.filter((edge) => !dropped.has(edge)), dropped: edges.filter((edge) => dropped.has(edge)) };
}

/** The weak edges to take out of one component. Unless the budget runs out, none of them could be put back. */
function closingEdges<E extends Edge>(component: readonly E[], isWeak: (edge: E) => boolean): E[] {
  const backward = backwardEdges(component, isWeak);
  const acyclic = digraphOf(component.filter((edge) => !backward.has(edge)));
  const budget = budgetFor(component);
  return [...backward].filter((edge) => {
    const { dependent, prerequisite } = edge;
    if (budget.left <= 0 || dependent === prerequisite) return true;
    if (shortestPath(acyclic, prerequisite, dependent, budget)) return true;
    addEdge(acyclic, edge);
    return false;
  });
}

/** Sorts topologically, and where that is stuck, takes a node whose remaining edges are all weak, and returns those. */
function backwardEdges<E extends Edge>(component: readonly E[], isWeak: (edge: E) => boolean): Set<E> {
  const graph = digraphOf(component);
  const waiting = new Map(
    [...edgesBy(component, 'dependent')].map(([node, own]) => [
      node,
      { all: own.length, strong: own.filter((edge) => !isWeak(edge)).length },
    ]),
  );
  const onlyWeak = [...waiting].filter(([, { strong }]) => strong === 0).map(([node]) => node);
  const backward = new Set<E>();
  for (const first of onlyWeak) {
    const free = waiting.has(first) ? [first] : [];
    for (const node of free) {
      for (const edge of edgesFrom(graph, node, 'dependent')) {
        const counts = waiting.get(edge.dependent);
        if (!counts || edge.dependent === node) {
          backward.add(edge);
          continue;
        }
        if (--counts.all === 0) free.push(edge.dependent);
        else if (!isWeak(edge) && --counts.strong === 0) onlyWeak.push(edge.dependent);
      }
      waiting.delete(node);
    }
  }
  return backward;
}

function budgetFor(component: readonly Edge[]): { left: number } {
  return { left: Math.max(MINIMUM_BUDGET, component.length * BUDGET_PER_EDGE) };
}

/** The fewest edges, and at least one, from `start` to `goal`. The edges that it looks at are charged to `budget`. */
function shortestPath<E extends Edge>(
  graph: Digraph<E>,
  start: string,
  goal: string,
  budget: { left: number },
): E[] | undefined {
  const follow = (id: string): E[] => {
    const edges = edgesFrom(graph, id, 'prerequisite');
    budget.left -= edges.length;
    return edges;
  };
  for (const found of shortestPaths(start, 'prerequisite', follow)) {
    if (found.edge.prerequisite !== goal) continue;
    const edges: E[] = [];
    for (let path: Path<E> | undefined = found; path; path = path.previous) edges.push(path.edge);
    return edges.reverse();
  }
  return undefined;
}
