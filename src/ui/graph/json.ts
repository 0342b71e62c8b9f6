import type { Dependency, Graph } from '../../model/dependency.js';
import { jsonDocument, sourceJson } from '../json-document.js';

export function edgeJson({ dependent, prerequisite, rule, reason, strength, gate, source }: Dependency): object {
  return { dependent, prerequisite, rule, reason, strength, gate, source: sourceJson(source) };
}

/** A public contract: fields may be added, never changed. Both ends of every edge are among `nodes`. */
export function graphJson({ nodes, edges, dropped }: Graph): string {
  return jsonDocument({
    nodes: nodes.map(({ id, type, level, stack, source }) => ({ id, type, level, stack, source: sourceJson(source) })),
    edges: edges.map(edgeJson),
    dropped: dropped.map(edgeJson),
  });
}
