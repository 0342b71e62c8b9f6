import fc from 'fast-check';
import { expect, test } from 'vitest';
import { safeJson, safeLines, safeText } from '../../src/ui/safe-text.js';
import { awkwardText, seeded, UNSAFE } from './samples.js';

test.each([
  ['naïve 日本語 🚀', 'naïve 日本語 🚀'],
  ['a\r\n\tb', 'a b'],
  ['\u001b]0;title\u0007', '\\u001b]0;title\\u0007'],
  ['\u009b2J\u007f', '\\u009b2J\\u007f'],
  ['a\u202eb', 'a\\u202eb'],
  ['  ::add-mask::x', '  \\u003a:add-mask::x'],
  ['a ##[error]b ###vso[task.complete]', 'a #\\u0023[error]b ##\\u0023vso[task.complete]'],
  ['#\ufe0f#[error]', '#\ufe0f\\u0023[error]'],
  ['std::io::Error at ::1, ## a [b]', 'std::io::Error at ::1, ## a [b]'],
])('safeText(%j)', (text, expected) => {
  expect(safeText(text)).toBe(expected);
});

test('safeLines splits at any line ending and drops colour codes', () => {
  expect(safeLines('\u001b[1;31mfailed\u001b[0m\r\n\tat main\r50%\n')).toEqual(['failed', '    at main', '50%']);
});

test('nothing that a terminal acts on gets through, and JSON keeps its value', () => {
  fc.assert(
    fc.property(awkwardText, (text) => {
      const json = safeJson({ [text]: text }, 2);
      expect([safeText(text), ...safeLines(text)].join('')).not.toContain('\n');
      expect([safeText(text), ...safeLines(text), json].join('')).not.toMatch(UNSAFE);
      expect(JSON.parse(json)).toEqual({ [text]: text });
    }),
    seeded,
  );
});
