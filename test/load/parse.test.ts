import { describe, expect, test } from 'vitest';
import { parseDocuments } from '../../src/load/index.js';

const parse = (text) => parseDocuments(text, 'f.yaml');
const values = (text) => parse(text).documents.map(({ manifest }) => manifest);
const problems = (text) => parse(text).diagnostics.map(({ code, source }) => `${code}:${source?.line}`);

test.each([
  ['0644', 420],
  ['0400', 256],
  ['0o7', 7],
  ['089', 89],
  ['0x1F', 31],
  ['1_000', 1000],
  ['1e3', 1000],
  ['no', false],
  ['y', true],
  ['yEs', 'yEs'],
  ['~', null],
  ['1:30', '1:30'],
  ['2001-01-01', '2001-01-01'],
  ['9223372036854775807', 9223372036854775807n],
  ['9223372036854775808', 2 ** 63],
  ['!!str 1', '1'],
  ['!!binary aGk=', 'hi'],
  ['{on: 1, 0x10: 2, 1e7: 3}', { true: 1, 16: 2, '1e+07': 3 }],
  ['"a\nb"', 'a b'],
  ['{\na: 1\n}', { a: 1 }],
  ['[\n  a,\n]', ['a']],
  ['[a,#c\n"b\nc"]', ['a', 'b c']],
  ['[host:, {a: b:}]', ['host:', { a: 'b:' }]],
  [`"it\\'s \\\\'"`, "it's \\'"],
  ['"a\\\n\n b"', 'a\nb'],
  ['\n  ? k\n  : "a\nb"\n  "q": |\n    c', { k: 'a b', q: 'c\n' }],
  ['|\n  no last line end', 'no last line end\n'],
  ['\n  ? long\n  : 0644', { long: 420 }],
])('%j is read as kubectl reads it', (text, value) => {
  expect(values(`v: ${text}`)).toEqual([{ v: value }]);
});

test.each(['__proto__: {x: 1}', '{"__proto__": {"x": 1}}', '<<: {__proto__: {x: 1}}'])('%s is a plain key', (text) => {
  expect(JSON.stringify(values(text))).toBe('[{"__proto__":{"x":1}}]');
});

test.each([
  ['a: &m {x: 1, z: 1}\nb:\n  <<: *m\n  x: 2', { x: 2, z: 1 }, []],
  ['b: {<<: [{x: 1}, {x: 2, z: 2}]}', { x: 1, z: 2 }, []],
  ['b:\n  x: 1\n  <<: {x: 2}', { x: 2 }, ['merge-overrides:3']],
  ['b:\n  x: day\n  x: night', { x: 'night' }, ['repeated-key:3']],
  ['{"b": 1,\n"b": 2}', 2, ['repeated-key:2']],
  ['b: !word', '', ['unknown-tag:1']],
  ['b:\n  tag:\u00a0v1', 'tag:\u00a0v1', ['no-break-space:2']],
  ['b:\n\u00a0\u00a0tag: v1', null, ['no-break-space:2']],
  ['b: 10\u00a0km', '10\u00a0km', []],
])('%j has the value %j and the warnings %j', (text, value, warnings) => {
  expect([values(text)[0].b, problems(text)]).toEqual([value, warnings]);
});

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-16LE', (text) => Buffer.from(text, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(text, 'utf16le').swap16()],
])('%s with a byte order mark and CRLF', (_, encode) => {
  const bytes = encode('\uFEFFa: |\r\n  thé\r\n---\r\nb: 1\r\n');
  expect([values(bytes), problems(bytes)]).toEqual([[{ a: 'thé\n' }, { b: 1 }], []]);
});

test('a CRLF is one line end wherever it falls in a large file', () => {
  const text = `a: |\r\n${'  x\r\n'.repeat(100_000)}`;
  expect(values(text)[0].a === 'x\n'.repeat(100_000)).toBe(true);
});

test('bytes that are not UTF-8 get a warning', () => {
  expect(problems(Buffer.from('a: 1\nb: thé\n', 'latin1'))).toEqual(['invalid-encoding:2']);
});

test('a U+FFFD that is written in a valid file gets none', () => {
  expect(problems(Buffer.from('a: \uFFFD\n'))).toEqual([]);
});

test.each([
  ['---\n# c\n--- # c\na: 1\n...\n---\n\nb: 2\n---', [4, 8]],
  ['{"a": 1}{"b": 2}\n null\n{"c": 9007199254740993}', [1, 1, 3]],
  ['{"a": 1}\n---\n{b: 2}', [1, 3]],
  ['kind: List\nitems:\n- kind: List\n  items:\n  - a: 1\n- b: 2', [5, 6]],
  ['{"kind": "List", "items": [\n{"a": 1},\n{"b": 2}]}', [2, 3]],
  ['kind: List\nitems: []\n---\nkind: List\nitems:', []],
  ['kind: ShoppingList\nmetadata: {name: a}\nitems: [{name: tea}]', [1]],
  ['kind: ShoppingList\nmetadata: {name: a}\nitems: []', [1]],
])('%j has objects on lines %j', (text, lines) => {
  expect([parse(text).documents.map(({ source }) => source.line), problems(text)]).toEqual([lines, []]);
});

test('the items of a typed list take its kind', () => {
  expect(values('apiVersion: v1\nkind: ConfigMapList\nitems: [{data: {}}]')).toEqual([
    { apiVersion: 'v1', kind: 'ConfigMap', data: {} },
  ]);
});

test('locate finds a field, or else its nearest ancestor', () => {
  const { locate } = parse('a: 1\n---\nkind: List\nitems:\n- a: 1\n  b:\n  - x\n  - c: 1\n    d: 2').documents[1];
  expect([[], ['b'], ['b', 1, 'd'], ['b', 1, 'z'], ['z']].map((path) => locate(path).line)).toEqual([5, 6, 9, 8, 5]);
});

test.each([
  ['k: "canary\nz: 1', 2, 'quote is never closed'],
  ['k: {w: "canary, z: 1}', 2, 'never closed'],
  ['k: *canary', 2, 'no anchor'],
  ['k: @canary', 2, 'reserved character'],
  ['k: canary: x', 2, 'a key where none can start'],
  ['k: "\\qcanary"', 2, 'unknown escape'],
  ['k: |canary', 2, 'text follows'],
  ['k: !!int canary', 2, '!!int'],
  ['k:\n\tcanary: 1', 3, 'tab'],
  ['k:\n    x: "canary"\n  z: 1', 4, 'indentation'],
  ['k: {{ canary }}', 2, 'template'],
  ['<<<<<<< canary\nk: 1', 2, 'merge conflict'],
  ['k: canary\x01', 2, 'control character'],
  ['```yaml\nk: canary', 2, 'Markdown'],
  ['k:\u00a0canary\nz: 1', 2, 'no-break space'],
  ['// canary\nz: 1', 2, 'comment'],
  ['k: {canary:}', 2, 'between brackets'],
  ['k: .inf', 2, 'infinity'],
  ['k: &c [*c]', 2, 'its own anchor'],
  ['--- canary', 2, 'separator'],
  ['...\nk: canary', 3, 'would drop'],
  ['---\ncanary', 3, 'expected a Kubernetes object'],
])('%j is an error on line %i that does not quote the value', (text, line, cause) => {
  const { diagnostics } = parse(`a: 1\n${text}\n`);
  expect(diagnostics).toMatchObject([{ severity: 'error', source: { line }, message: expect.stringContaining(cause) }]);
  expect(JSON.stringify(diagnostics)).not.toContain('canary');
});

test('each broken document is reported', () => {
  expect(problems('{"a": 1\n "b": 2}\n---\nb: 1\n---\nc: *x')).toEqual(['json-syntax:2', 'yaml-syntax:6']);
});

describe('limits', () => {
  const mib = (count) => 'x'.repeat(count * 2 ** 20);
  const laughs = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`).join('\n');
  const deepAlias = `a: &a ${'['.repeat(150)}${']'.repeat(150)}\nb: ${'['.repeat(150)}*a${']'.repeat(150)}`;

  test.each([
    ['objects', () => 'a: 1\n---\n'.repeat(100_001)],
    ['objects', () => `kind: List\nitems: [${'{},'.repeat(1_000_000)}]`],
    ['input-size', () => `a: [${'1,'.repeat(8_000_001)}]`],
    ['object-size', () => `a: ${mib(4)}`],
    ['object-size', () => `{"a": [${'1,'.repeat(4_000_000)}1]}`],
    ['object-size', () => `a: |+\n  x${'\n'.repeat(4_000_000)}`],
    ['nesting', () => `a: ${'['.repeat(100_000)}`],
    ['nesting', () => '{"a":'.repeat(100_000)],
    ['nesting', () => '- '.repeat(100_000)],
    ['nesting', () => `? a\n: ${'['.repeat(20_000)}${']'.repeat(20_000)}`],
    ['nesting', () => deepAlias],
    ['alias-expansion', () => `k0: &k0 ha\n${laughs}`],
    ['alias-expansion', () => `kind: List\nitems:\n- &a {k: ${mib(1)}}\n${'- *a\n'.repeat(100)}`],
  ])('the %s limit is refused by name (%#)', (limit, text) => {
    expect(parse(text()).diagnostics.map(({ code }) => code)).toEqual([`limit-${limit}`]);
  });

  test('a list may be larger than one object', () => {
    expect(values(`kind: List\nitems:\n${`- a: ${mib(2)}\n`.repeat(3)}`)).toHaveLength(3);
  });
});
