import type { Edge } from './edge.js';

interface DrawnNode {
  readonly id: string;
  readonly shape: 'box' | 'rounded' | 'hexagon';
}

interface DrawnEdge extends Edge {
  readonly label: string;
  /** A `dropped` edge is drawn, but does not affect the layout. */
  readonly line: 'solid' | 'dashed' | 'dropped';
}

/** Arrows run from prerequisite to dependent, so a drawing reads left to right in the order of work. */
export interface Drawing {
  readonly nodes: readonly DrawnNode[];
  readonly edges: readonly DrawnEdge[];
}

const DOT_SHAPES = { box: '', rounded: ' [style="rounded,dashed"]', hexagon: ' [shape=hexagon]' } as const;
const DOT_LINES = {
  solid: '',
  dashed: ', style=dashed',
  dropped: ', style=dotted, color=red, fontcolor=red, constraint=false',
} as const;
const MERMAID_SHAPES = { box: ['[', ']'], rounded: ['([', '])'], hexagon: ['{{', '}}'] } as const;
const MERMAID_LINES = { solid: '-->', dashed: '-.->', dropped: '-.-x' } as const;

/** Neither language can quote a control or an invisible character, so they are spelt out. */
function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);
}

/** Graphviz reads backslash codes and HTML entities even inside quotes. */
function dotText(text: string): string {
  return `"${printable(text).replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')}"`;
}

/**
 * Mermaid finds Markdown, HTML, icons, directives and `direction` statements even inside quotes, so all but plain
 * characters become entities. An empty label is a syntax error.
 */
function mermaidText(text: string): string {
  const special = /[^\p{L}\p{N} ._/,()=:-]|:(?! )|(?<![\p{L}\p{N}])_|(?<=direction) /gu;
  return `"${printable(text).replace(special, (found) => `#${found.codePointAt(0)};`) || ' '}"`;
}

export function toDot({ nodes, edges }: Drawing): string {
  return [
    'digraph {',
    '  rankdir=LR;',
    '  node [shape=box, fontname="Helvetica"];',
    '  edge [fontname="Helvetica", fontsize=10];',
    ...nodes.map(({ id, shape }) => `  ${dotText(id)}${DOT_SHAPES[shape]};`),
    ...edges.map(
      ({ dependent, prerequisite, label, line }) =>
        `  ${dotText(prerequisite)} -> ${dotText(dependent)} [label=${dotText(label)}${DOT_LINES[line]}];`,
    ),
    '}\n',
  ].join('\n');
}

/** Both ends of every edge must be among the nodes. */
export function toMermaid({ nodes, edges }: Drawing): string {
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  return [
    'flowchart LR',
    ...nodes.map(({ id, shape }) => `  ${keys.get(id)}${MERMAID_SHAPES[shape].join(mermaidText(id))}`),
    ...edges.map(
      ({ dependent, prerequisite, label, line }) =>
        `  ${keys.get(prerequisite)} ${MERMAID_LINES[line]}|${mermaidText(label)}| ${keys.get(dependent)}`,
    ),
    '',
  ].join('\n');
}
