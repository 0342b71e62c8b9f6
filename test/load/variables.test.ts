// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are kplan's placeholders
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { identify, readSources } from '../../src/load/index.js';
import { substitute } from '../../src/load/syntax/variables.js';
import { tree } from '../support/tree.js';

const VARIABLES = { n: '3', tag: '1.10', on: 'false', mode: '0644', other: '${n}', money: "$& $1 $'", empty: '' };

function read(text, variables = VARIABLES) {
  const host = { cwd: tree({ 'a.yaml': text }), env: {} };
  return readSources([{ type: 'path', path: 'a.yaml' }], { host, namespace: 'x', stack: 's', variables });
}

test.each([
  ['${n}', '3'],
  ['${tag}', '1.10'],
  ['${on}', 'false'],
  ['${empty}', ''],
  ['web:${tag}-${n}', 'web:1.10-3'],
  ['${n:int}', 3],
  ['"${n:int}"', 3],
  ['${tag:number}', 1.1],
  ['${on:bool}', false],
  ['--count=${n:int}', '--count=3'],
  ['$${n} $${n:int}', '${n} ${n:int}'],
  ['${other}', '${n}'],
  ['${money}', "$& $1 $'"],
  ['echo ${HOME} $${HOME} $n $(n) ${n:-1} ${n:start} ${constructor}', undefined],
])('%s gives %j', async (written, value = written) => {
  const { documents, diagnostics } = await read(`list:\n  - field: ${written}`);
  expect([diagnostics, documents[0].manifest]).toEqual([[], { list: [{ field: value }] }]);
});

test.each([
  ['${tag:int}', 'the variable tag is not a whole number'],
  ['${mode:int}', 'the variable mode is not a whole number'],
  ['${empty:number}', 'the variable empty is not a decimal number'],
  ['${n:bool}', 'the variable n is not true or false'],
  ['${n:integer}', '${n:integer} asks for an unknown type'],
])('%s is refused at its line', async (written, message) => {
  const { diagnostics } = await read(`a: 1\nspec:\n  b: ${written}`);
  expect(diagnostics).toMatchObject([{ severity: 'error', message, source: { file: 'a.yaml', line: 3 } }]);
});

test('keys are left alone', async () => {
  expect((await read('${n}: ${n}')).documents[0].manifest).toEqual({ '${n}': '3' });
});

test('any value stays exactly one string', () => {
  const holds = (value) => {
    const result = substitute({ a: ['${v}', '<${v}>'] }, { v: value }, () => undefined, 1e6);
    expect(result.value).toEqual({ a: [value, `<${value}>`] });
  };
  const unit = fc.constantFrom('\n', '---', ': ', '${v}', '$', '"', '- ', 'a', '1', '\\', '#');
  fc.assert(fc.property(fc.string({ unit }), holds), { seed: 6 });
});

test("a Secret's stringData gets its variables before it is folded", async () => {
  const { documents } = await read('apiVersion: v1\nkind: Secret\nmetadata: {name: "s${n}"}\nstringData:\n  a: ${tag}');
  const [{ id, manifest }] = identify(documents, { namespace: 'x' }).resources;
  expect([id, manifest.data]).toEqual(['Secret/x/s3', { a: btoa('1.10') }]);
});

test('an object can opt out', async () => {
  const text = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, annotations: {kplan.dev/variables: "false"}}\n';
  const { resources, diagnostics } = identify((await read(`${text}data: {a: "\${n}"}`)).documents, { namespace: 'x' });
  expect([diagnostics, resources[0].manifest.data]).toEqual([[], { a: '${n}' }]);
});

test('variables cannot take an object past its size limit', async () => {
  const { documents, diagnostics } = await read(`a: ${'${v}'.repeat(10_000)}`, { v: 'x'.repeat(1_000_000) });
  expect([documents, diagnostics.map(({ code }) => code)]).toEqual([[], ['limit-object-size']]);
});
