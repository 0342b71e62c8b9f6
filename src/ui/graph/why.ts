import { digraphOf, edgesFrom } from '../../../graph/digraph.js';
import { type Path, shortestPaths } from '../../../graph/paths.js';
import { groupBy } from '../../base/collections.js';
import type { Dependency, Graph, GraphNode } from '../../model/dependency.js';
import { failure } from '../../model/diagnostic.js';
import { jsonDocument, sourceJson } from '../json-document.js';
import { joinParagraphs } from '../layout.js';
import { safeText } from '../safe-text.js';
import type { Style } from '../style.js';
import { edgeJson } from './json.js';
import { droppedLines } from './text.js';
import { edgeLabel, edgeTerms, nodePlace } from './wording.js';

type End = 'prerequisite' | 'dependent';

/** Two edges that meet at a barrier, as one: the dependent gives the reason, and the prerequisite the gate. */
function across(inner: Dependency, outer: Dependency, far: End): Dependency {
  const [late, early] = far === 'prerequisite' ? [inner, outer] : [outer, inner];
  return { ...late, prerequisite: early.prerequisite, gate: early.gate };
}

/** A shortest path to each object on one side of `start`, nearest first. Barriers do not count toward its length. */
function reach(graph: Graph, start: string, far: End): Path<Dependency>[] {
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
  return [...shortestPaths(start, far, edgesToObjects)];
}

function nodeOf(graph: Graph, id: string): GraphNode {
  const node = graph.nodes.find((candidate) => candidate.id === id);
  if (!node) throw failure('unknown-object', `${id} is not in the input`, { hint: '`kplan graph` lists every id' });
  return node;
}

function droppedAt(graph: Graph, id: string): Dependency[] {
  return graph.dropped.filter((edge) => edge.dependent === id || edge.prerequisite === id);
}

const WORDING = {
  prerequisite: { direct: 'Waits for', none: 'Waits for nothing.', link: 'needed by', near: 'dependent' },
  dependent: { direct: 'Needed by', none: 'Nothing waits for it.', link: 'waits for', near: 'prerequisite' },
} as const;

function sideLines(graph: Graph, id: string, far: End, style: Style): string[] {
  const reached = reach(graph, id, far);
  const { direct, none, link, near } = WORDING[far];
  if (reached.length === 0) return [none];
  const groups = groupBy(reached, ({ length }) => (length === 1 ? direct : `${direct}, indirectly`));
  return [...groups].flatMap(([title, members]) => [
    style.bold(title),
    ...members.flatMap(({ length, edge }) => [
      `  ${style.cyan(safeText(edge[far]))}${length === 1 ? '' : `, ${link} ${safeText(edge[near])}`}`,
      `      ${edgeLabel(edge)}  ${style.dim(`(${edgeTerms(edge)})`)}`,
    ]),
  ]);
}

/** What an object waits for and what waits for it. `id` is a node's full id. */
export function whyText(graph: Graph, id: string, style: Style): string {
  const node = nodeOf(graph, id);
  return joinParagraphs(
    [`${style.bold(safeText(id))}  level ${node.level}, ${nodePlace(node)}`],
    sideLines(graph, id, 'prerequisite', style),
    sideLines(graph, id, 'dependent', style),
    droppedLines(droppedAt(graph, id), style),
  );
}

/** `whyText` as data. Each entry is an edge with the `id` that it reaches and a `depth`, 1 being direct. */
export function whyJson(graph: Graph, id: string): string {
  const node = nodeOf(graph, id);
  const located = (edge: Dependency): object => edgeJson({ ...edge, source: edge.locate?.() ?? edge.source });
  const entries = (far: End): object[] =>
    reach(graph, id, far).map(({ edge, length }) => ({ id: edge[far], depth: length, ...located(edge) }));
  return jsonDocument({
    id,
    type: node.type,
    level: node.level,
    source: sourceJson(node.source),
    prerequisites: entries('prerequisite'),
    dependents: entries('dependent'),
    dropped: droppedAt(graph, id).map(located),
  });
}
