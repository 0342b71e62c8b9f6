import { type Drawing, toDot, toMermaid } from '../../../graph/export.js';
import type { Graph } from '../../model/dependency.js';
import { withoutCiCommands } from '../safe-text.js';
import { edgeLabel } from './wording.js';

const SHAPES = { resource: 'box', outside: 'rounded', barrier: 'hexagon' } as const;
const LINES = { required: 'solid', preferred: 'dashed' } as const;

function drawing({ nodes, edges, dropped }: Graph): Drawing {
  return {
    nodes: nodes.map(({ id, type }) => ({ id, shape: SHAPES[type] })),
    edges: [
      ...edges.map((edge) => ({ ...edge, label: edgeLabel(edge), line: LINES[edge.strength] })),
      ...dropped.map((edge) => ({ ...edge, label: `${edgeLabel(edge)} (dropped)`, line: 'dropped' as const })),
    ],
  };
}

export function graphDot(graph: Graph): string {
  return withoutCiCommands(toDot(drawing(graph)));
}

export function graphMermaid(graph: Graph): string {
  return toMermaid(drawing(graph));
}
