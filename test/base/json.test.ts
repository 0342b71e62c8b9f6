import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson, hashOf } from '../../src/base/json.js';

/** The spelling whose hashes are in every stored record. */
function spelling(value) {
  if (Array.isArray(value)) return `[${value.map(spelling)}]`;
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys.sort().map((key) => `${JSON.stringify(key)}:${spelling(value[key])}`)}}`;
}

test('the canonical form is the one that records were hashed with', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('toJSON', '__proto__', '10', '9', '\ud800', '\u2028'),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        text,
        fc.double({ noNaN: true, noDefaultInfinity: true }),
        fc.bigInt(),
        fc.constantFrom(null, undefined, true),
      ),
      fc.array(tie('value')),
      fc.array(fc.tuple(text, tie('value'))).map(Object.fromEntries),
    ),
  }));
  fc.assert(
    fc.property(value, (any) => void expect(canonicalJson(any)).toBe(spelling(any))),
    { seed: 1, numRuns: 2000 },
  );
  const wide = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`k${(index * 37) % 500}`, index]));
  expect(canonicalJson(wide)).toBe(spelling(wide));
});

test('a hash does not depend on the order of keys, and does on its salt', () => {
  expect(hashOf('s', { a: 1, b: [2n ** 62n] })).toBe(hashOf('s', { b: [2n ** 62n], a: 1 }));
  expect(hashOf('s', { a: 1 })).not.toBe(hashOf('t', { a: 1 }));
});
