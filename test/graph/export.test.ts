import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toDot, toMermaid } from '../../graph/export.js';
import { awkwardText, seeded, UNSAFE } from '../ui/samples.js';

const drawing = (text) => ({
  nodes: [
    { id: `a${text}`, shape: 'box' },
    { id: `b${text}`, shape: 'hexagon' },
  ],
  edges: [{ prerequisite: `a${text}`, dependent: `b${text}`, label: text, line: 'dashed' }],
});

test('DOT', () => {
  expect(toDot(drawing('"\\N&'))).toContain(
    String.raw`"a\"\\N&amp;" -> "b\"\\N&amp;" [label="\"\\N&amp;", style=dashed];`,
  );
});

test('Mermaid', () => {
  expect(toMermaid(drawing('A_B'))).toBe('flowchart LR\n  n0["aA_B"]\n  n1{{"bA_B"}}\n  n0 -.->|"A_B"| n1\n');
  expect(toMermaid(drawing('direction TB <b>'))).toContain('|"direction#32;TB #60;b#62;"|');
});

test.each([
  ['DOT', toDot, /"(?:[^"\\\n]|\\.)*"/g],
  ['Mermaid', toMermaid, /"(?:[^"#<>`%|&\\\n]|#\d+;)+"/g],
])('no name gets out of its quotes in %s', (_, write, quoted) => {
  const skeleton = (text) => write(drawing(text)).replace(quoted, '""');
  fc.assert(
    fc.property(awkwardText, (text) => {
      expect(write(drawing(text))).not.toMatch(UNSAFE);
      expect(skeleton(text)).toBe(skeleton('x'));
    }),
    seeded,
  );
});
