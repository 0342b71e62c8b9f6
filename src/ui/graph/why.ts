import { digraphOf, edgesFrom } from '../../../graph/digraph.js';
import { shortestPaths } from '../../../graph/paths.js';
import { groupBy } from '../../base/collections.js';
import type { Dependency, Graph, GraphNode } from '../../model/dependency.js';
import { failure } from '../../model/diagnostic.js';
import { jsonDocument, sourceJson } from '../json-document.js';
import { joinLines } from '../layout.js';
import { safeText } from '../safe-text.js';
import type { Style } from '../style.js';
import { edgeJson } from './json.js';
import { droppedLines } from './text.js';
import { edgeLabel, edgeTerms, nodePlace } from './wording.js';

type End = 'prerequisite' | 'dependent';

/** A prerequisite or dependent, however indirect, and the last edge of a shortest path to it. */
interface Reached {
  readonly id: string;
  /** 1 for a direct neighbour. Barriers do not count. */
  readonly depth: number;
  readonly edge: Dependency;
}

/** Two edges that meet at a barrier, as one: the dependent gives the reason, and the prerequisite the gate. */
function across(inner: Dependency, outer: Dependency, far: End): Dependency {
  const [late, early] = far === 'prerequisite' ? [inner, outer] : [outer, inner];
  return { ...late, prerequisite: early.prerequisite, gate: early.gate };
}

/** Everything on one side of an object, nearest first. */
function reach(graph: Graph, start: string, far: End): Reached[] {
  const digraph = digraphOf(graph.edges);
  const barriers = new Set(graph.nodes.filter(({ type }) => type === 'barrier').map(({ id }) => id));
  const uncrossed = new Set(barriers);
  const edgesToObjects = (id: string): Dependency[] => {
    const edges = edgesFrom(digraph, id, far);
    for (const edge of edges) {
      if (!uncrossed.delete(edge[far])) continue;
      for (const outer of edgesFrom(digraph, edge[far], far)) edges.push(across(edge, outer, far));
    }
    return edges.filter((edge) => !barriers.has(edge[far]));
  };
  return Array.from(shortestPaths(start, far, edgesToObjects), ({ edge, length }) => ({
    id: edge[far],
    depth: length,
    edge,
  }));
}

function explain(graph: Graph, id: string): { node: GraphNode; dropped: Dependency[] } & Record<End, Reached[]> {
  const node = graph.nodes.find((candidate) => candidate.id === id);
  if (!node) throw failure('unknown-object', `${id} is not in the input`, { hint: '`kplan graph` lists every id' });
  return {
    node,
    prerequisite: reach(graph, id, 'prerequisite'),
    dependent: reach(graph, id, 'dependent'),
    dropped: graph.dropped.filter((edge) => edge.dependent === id || edge.prerequisite === id),
  };
}

const WORDING = {
  prerequisite: { direct: 'Waits for', none: 'Waits for nothing.', link: 'needed by', near: 'dependent' },
  dependent: { direct: 'Needed by', none: 'Nothing waits for it.', link: 'waits for', near: 'prerequisite' },
} as const;

function sideLines(reached: readonly Reached[], far: End, style: Style): string[] {
  const { direct, none, link, near } = WORDING[far];
  if (reached.length === 0) return [none];
  const groups = groupBy(reached, ({ depth }) => (depth === 1 ? direct : `${direct}, indirectly`));
  return [...groups].flatMap(([title, members]) => [
    style.bold(title),
    ...members.flatMap(({ id, depth, edge }) => [
      `  ${style.cyan(safeText(id))}${depth === 1 ? '' : `, ${link} ${safeText(edge[near])}`}`,
      `      ${edgeLabel(edge)}  ${style.dim(`(${edgeTerms(edge)})`)}`,
    ]),
  ]);
}

/** What an object waits for and what waits for it. `id` is a node's full id. */
export function whyText(graph: Graph, id: string, style: Style): string {
  const { node, prerequisite, dependent, dropped } = explain(graph, id);
  const paragraphs = [
    [`${style.bold(safeText(id))}  level ${node.level}, ${nodePlace(node)}`],
    sideLines(prerequisite, 'prerequisite', style),
    sideLines(dependent, 'dependent', style),
    droppedLines(dropped, style),
  ];
  return paragraphs.map(joinLines).filter(Boolean).join('\n');
}

/** `whyText` as data. Each entry is an edge with the `id` that it reaches and a `depth`, 1 being direct. */
export function whyJson(graph: Graph, id: string): string {
  const { node, prerequisite, dependent, dropped } = explain(graph, id);
  const located = (edge: Dependency): object => edgeJson({ ...edge, source: edge.locate?.() ?? edge.source });
  const entry = ({ id, depth, edge }: Reached): object => ({ id, depth, ...located(edge) });
  return jsonDocument({
    id,
    type: node.type,
    level: node.level,
    source: sourceJson(node.source),
    prerequisites: prerequisite.map(entry),
    dependents: dependent.map(entry),
    dropped: dropped.map(located),
  });
}
