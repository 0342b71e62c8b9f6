import { groupBy } from '../../base/collections.js';
import type { Dependency, Graph, GraphNode } from '../../model/dependency.js';
import { formatSource } from '../../model/diagnostic.js';
import { isBarrier } from '../../model/id.js';
import { columnWidth, counted, joinParagraphs } from '../layout.js';
import { safeText } from '../safe-text.js';
import type { Style } from '../style.js';
import { edgeLabel, nodePlace } from './wording.js';

function afterLines(edges: readonly Dependency[], style: Style): string[] {
  return edges.map((edge) => {
    const gate = edge.gate === 'exists' ? ' exists' : '';
    return `      after ${safeText(edge.prerequisite)}${gate} ${style.dim(`(${edgeLabel(edge)})`)}`;
  });
}

/** A barrier closes its level. What it waits for is counted, since that is all of a wave. */
function barrierLine({ id }: GraphNode, edges: readonly Dependency[], style: Style): string {
  const members = edges.filter(({ prerequisite }) => !isBarrier(prerequisite)).length;
  const after = members > 0 ? ` (${counted(members, 'object')})` : '';
  return style.yellow(`  ── end of ${safeText(id)}${after} ──`);
}

/** The edges that were dropped to break a loop, under a title; nothing when there are none. */
export function droppedLines(dropped: readonly Dependency[], style: Style): string[] {
  const lines = dropped.flatMap((edge) => [
    `  ${safeText(edge.dependent)} does not wait for ${safeText(edge.prerequisite)}`,
    style.dim(`      ${edgeLabel(edge)}  ${safeText(formatSource(edge.source))}`),
  ]);
  return lines.length === 0 ? [] : [style.bold('Dropped, since they would close a loop'), ...lines];
}

/** Every object under its level, with what it waits for and why. */
export function graphText({ nodes, edges, dropped }: Graph, style: Style): string {
  const prerequisites = groupBy(edges, (edge) => edge.dependent);
  const levels = groupBy(nodes, (node) => Math.max(1, node.level));
  const body = [...levels].flatMap(([level, members]) => {
    const objects = members.filter(({ type }) => type !== 'barrier');
    const barriers = members.filter(({ type }) => type === 'barrier');
    const width = columnWidth(objects.map(({ id }) => id));
    return [
      style.bold(`Level ${level}`),
      ...objects.flatMap((node) => [
        `  ${style.cyan(safeText(node.id).padEnd(width))}  ${style.dim(nodePlace(node))}`,
        ...afterLines(prerequisites.get(node.id) ?? [], style),
      ]),
      ...barriers.map((node) => barrierLine(node, prerequisites.get(node.id) ?? [], style)),
    ];
  });
  const objects = counted(nodes.filter(({ type }) => type === 'resource').length, 'object');
  const cut = dropped.length > 0 ? `; ${dropped.length} dropped` : '';
  const summary = `${objects} in ${counted(levels.size, 'level')}, with ${counted(edges.length, 'edge')}${cut}.`;
  return joinParagraphs(body, droppedLines(dropped, style), [summary]);
}
