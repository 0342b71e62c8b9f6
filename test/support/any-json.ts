import fc from 'fast-check';

/** Few keys and values, so that two samples have much in common. No null, which Kubernetes takes for absent. */
const key = fc.constantFrom('a', 'b', 'name', 'port', 'x.y/z', 'constructor');

export const { jsonObject } = fc.letrec<{ json: never; jsonObject: Record<string, never> }>((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(0, 1, '', '1', 'a', true, false),
    fc.array(tie('jsonObject'), { maxLength: 3 }),
    fc.array(tie('json'), { maxLength: 2 }),
    tie('jsonObject'),
  ) as fc.Arbitrary<never>,
  jsonObject: fc.dictionary(key, tie('json'), { maxKeys: 3, noNullPrototype: true }),
}));
