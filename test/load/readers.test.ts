// The fast YAML reader against the reference, and the JSON reader against JSON.parse.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../src/base/json.js';
import { parseDocuments } from '../../src/load/index.js';
import { Builder } from '../../src/load/syntax/builder.js';
import { ParseError, UnsupportedSyntax } from '../../src/load/syntax/errors.js';
import { readJson } from '../../src/load/syntax/json.js';
import { noUsage } from '../../src/load/syntax/limits.js';
import { lineFinder } from '../../src/load/syntax/lines.js';
import { readFast } from '../../src/load/syntax/yaml-fast.js';
import { readByReference } from '../../src/load/syntax/yaml-reference.js';
import { corpus } from '../support/corpus.js';
import { damagedYaml, emittedYaml, styledYaml } from './yaml-samples.js';

/** All that a reader gives: the value, the warnings and the line of every key. Undefined if it refuses. */
function outcome(read, text) {
  const builder = new Builder(noUsage(), true);
  const lineOf = lineFinder(text);
  const linesIn = (place) =>
    [...(place.within ?? [])].map(([key, inner]) => [typeof key === 'string' && lineOf(inner.at), linesIn(inner)]);
  try {
    return {
      value: canonicalJson(read(text, builder)),
      warnings: builder.warnings.map(({ diagnostic, at }) => [diagnostic.code, lineOf(at)]),
      lines: JSON.stringify(linesIn(builder.root)),
    };
  } catch (error) {
    if (error instanceof ParseError || error instanceof UnsupportedSyntax) return undefined;
    throw error;
  }
}

test('the fast reader reads every common style, as the reference does', () => {
  const property = fc.property(styledYaml, (text) => {
    expect(outcome(readFast, text)).toEqual(outcome(readByReference, text) ?? 'valid YAML');
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ['emitted', emittedYaml],
  ['damaged', damagedYaml],
])('the readers agree on any %s YAML that both accept', (_, samples) => {
  const pairs = fc
    .sample(samples, { seed: 2, numRuns: 1000 })
    .map((text) => ({ text, fast: outcome(readFast, text), reference: outcome(readByReference, text) }))
    .filter(({ fast, reference }) => fast && reference);
  expect(pairs.length).toBeGreaterThan(300);
  for (const { text, fast, reference } of pairs) expect(fast, text).toEqual(reference);
});

test('the fast reader reads the whole corpus, as the reference does', (context) => {
  const root = corpus(context, 'stacks');
  const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.yaml'));
  expect(files.length).toBeGreaterThan(100);
  for (const file of files) {
    for (const text of readFileSync(join(root, file), 'utf8').split(/^---.*\n/m)) {
      expect(outcome(readFast, `${text}\n`), file).toEqual(outcome(readByReference, `${text}\n`) ?? 'valid YAML');
    }
  }
});

test('the JSON reader agrees with JSON.parse', () => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.nat(3), (value, indent) => {
    const text = JSON.stringify(value, null, indent);
    const read = readJson(text, new Builder(noUsage(), false));
    expect([canonicalJson(read.value), read.end]).toEqual([canonicalJson(JSON.parse(text)), text.length]);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test('no input makes parseDocuments throw', () => {
  const marks = fc.constantFrom(...'{}[]"\'\\:,-?#&*!|>%. \t\n\ra1\u2028\x85\uFEFF', '---', '...', '<<', ': ', '- ');
  const property = fc.property(fc.oneof(fc.string({ unit: marks, maxLength: 20 }), fc.uint8Array()), (input) => {
    for (const { source } of parseDocuments(input, 'f').diagnostics) expect(source?.line).toBeGreaterThan(0);
  });
  fc.assert(property, { seed: 4, numRuns: 10_000 });
});
