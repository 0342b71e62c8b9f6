import { type Drawing, type DrawnEdge, toDot, toMermaid } from '../../../graph/export.js';
import type { Dependency, Graph } from '../../model/dependency.js';
import { edgeLabel } from './wording.js';

const SHAPES = { resource: 'box', outside: 'rounded', barrier: 'hexagon' } as const;
const LINES = { required: 'solid', preferred: 'dashed' } as const;

function drawing({ nodes, edges, dropped }: Graph): Drawing {
  const drawn = (edge: Dependency, line: DrawnEdge['line']): DrawnEdge => ({
    dependent: edge.dependent,
    prerequisite: edge.prerequisite,
    label: line === 'dropped' ? `${edgeLabel(edge)} (dropped)` : edgeLabel(edge),
    line,
  });
  return {
    nodes: nodes.map(({ id, type }) => ({ id, shape: SHAPES[type] })),
    edges: [
      ...edges.map((edge) => drawn(edge, LINES[edge.strength])),
      ...dropped.map((edge) => drawn(edge, 'dropped')),
    ],
  };
}

export function graphDot(graph: Graph): string {
  return toDot(drawing(graph));
}

export function graphMermaid(graph: Graph): string {
  return toMermaid(drawing(graph));
}
