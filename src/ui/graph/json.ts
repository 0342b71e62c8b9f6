import type { Graph } from '../../model/dependency.js';
import { jsonDocument, sourceJson } from '../json-document.js';
import { edgeJson } from './edge.js';

/** A public contract: fields may be added, never changed. Both ends of every edge are among `nodes`. */
export function graphJson({ nodes, edges, dropped }: Graph): string {
  return jsonDocument({
    nodes: nodes.map(({ id, type, level, source }) => ({ id, type, level, source: sourceJson(source) })),
    edges: edges.map(edgeJson),
    dropped: dropped.map(edgeJson),
  });
}
