import { expect, test } from 'vitest';
import { identify, readSources } from '../../src/load/index.js';
import { readProject } from '../../src/project/index.js';
import { tree } from '../support/tree.js';

const secret = (name) => `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\nstringData: {a: b}\n`;

async function lenientOf(sources) {
  const cwd = tree({
    'kplan.yaml': `version: 1\nstacks: {a: {sources: ${sources}}}`,
    'k/own.yaml': secret('own'),
    'k/vendor/theirs.yaml': secret('theirs'),
    'k/vendor-like.yaml': secret('like'),
    'copy.yaml': secret('own'),
  });
  const host = { cwd, env: {} };
  const { stacks } = await readProject('kplan.yaml', {}, host);
  const { documents } = await readSources(stacks[0].sources, { host, namespace: 'n', stack: 'a', variables: {} });
  return identify(documents, { namespace: 'n' }).resources.flatMap(({ ref, lenient }) => (lenient ? ref.name : []));
}

test.for([
  ['[k]', []],
  ['[{path: k, validate: warn}]', ['like', 'own', 'theirs']],
  ['[k, {path: k/vendor, validate: warn}]', ['theirs']],
  ['[{path: k, validate: warn}, {validate: strict, path: k/vendor/}]', ['like', 'own']],
  ['[k, {path: copy.yaml, validate: warn}]', ['own']],
] as const)('of the sources %s, %j may have unknown fields', async ([sources, expected]) => {
  expect(await lenientOf(sources)).toEqual(expected);
});

test.for([
  ['[{path: k, validate: false}]', /must be warn or strict/],
  ['[{validate: warn}]', /exactly one of/],
] as const)('the sources %s are refused', async ([sources, cause]) => {
  await expect(lenientOf(sources)).rejects.toThrow(cause);
});
