// A file means to kplan what it means to kubectl. `label --local` prints objects as kubectl read them.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson, parseJson } from '../../src/base/json.js';
import { builtinKind } from '../../src/kube/kinds.js';
import { parseDocuments } from '../../src/load/index.js';
import { damagedYaml, emittedYaml, plainScalar, styledYaml } from '../load/yaml-samples.js';
import { folder, sharedCluster } from './support/harness.js';

const head = (name) => `apiVersion: x.io/v1\nkind: Sample\nmetadata: {name: "${name}"}\n`;
const json = (name, value) => `{"apiVersion":"x.io/v1","kind":"Sample","metadata":{"name":"${name}"},"v":${value}}`;

/** Without the empty `labels` that the command adds. */
const spell = ({ metadata, ...rest }) => canonicalJson({ ...rest, name: metadata.name });

async function expectParity(files: readonly (string | Uint8Array)[]) {
  const dir = folder(Object.fromEntries(files.map((content, index) => [`${10_000 + index}.yaml`, content])));
  const output = await sharedCluster().kubectl(['label', '--local', '-f', dir, 'none-', '-o', 'json']);
  // `__proto__` is disguised while it is parsed, since lossless-json would take it for a prototype.
  const theirs = output
    .split(/^(?=\{)/m)
    .map((text) =>
      spell(parseJson(text.replaceAll('"__proto__"', '"__proto__ "'))).replaceAll('"__proto__ "', '"__proto__"'),
    );
  const ours = files.flatMap((file) => parseDocuments(file, 'f').documents.map(({ manifest }) => ({ file, manifest })));
  for (const [index, { file, manifest }] of ours.entries()) expect(spell(manifest), String(file)).toBe(theirs[index]);
  expect(ours).toHaveLength(theirs.length);
}

const sample = (texts, numRuns) => fc.sample<string>(texts, { seed: 20, numRuns });
const named = (texts) => texts.map((text, index) => head(index) + text);

test('every scalar form', async () => {
  await expectParity(named(sample(plainScalar, 3000).map((text) => `v: ${text}\n`)));
});

test('YAML in every style', async () => {
  await expectParity(named(sample(styledYaml, 1500)));
});

test('YAML that takes the reference reader', async () => {
  await expectParity(named(sample(styledYaml, 500).map((text) => `? rare\n: key\n${text}`)));
});

test.each([
  ['emitted', emittedYaml],
  ['damaged', damagedYaml],
])('whatever %s YAML both accept', async (_, samples) => {
  const files = named(sample(samples, 1500)).filter((text) => parseDocuments(text, 'f').documents.length === 1);
  const dir = folder(Object.fromEntries(files.map((text, index) => [`s${index}.yaml`, text])));
  const complaints = await sharedCluster()
    .kubectl(['label', '--local', '-f', dir, 'none-', '-o', 'name'])
    .then(() => '', String);
  const accepted = files.filter((_, index) => !complaints.includes(`s${index}.yaml`));
  expect(accepted.length).toBeGreaterThan(Math.max(500, files.length * 0.95));
  await expectParity(accepted);
});

test('separators, encodings, JSON and lists', async () => {
  const windows = `\uFEFF${head('a')}v: |\n  thé\n---\n${head('b')}`.replaceAll('\n', '\r\n');
  await expectParity([
    Buffer.from(windows),
    Buffer.from(windows, 'utf16le'),
    Buffer.from(windows, 'utf16le').swap16(),
    `---\n# c\n---#c\n${head('a')}...\n--- \n\uFEFF${head('b')}v: |\n  no last line end`,
    `${head('a')}v: "x\ny"#c\nw: {\nk: 1\n}\nx: a\x85  b\nz: "a\u2028b"`,
    `${head('a')}v: {a: 1, <<: {a: 2}, b: 1, b: 2}\nw: [!t 1, ! 1, !!set {a}, a: 1]\nx: "a\\\n\n b"`,
    `${head('a')}v: {a, b:1}`,
    `${head('a')}v: [host:, {a: b:},#c\n"it\\'s"]`,
    `${json('a', '[1.0,1e3,1e18,9223372036854775807,"\\ud800\\/"]')}${json('b', '{"k":1,"k":2}')} null`,
    `apiVersion: x.io/v1\nkind: SampleList\nitems: [{metadata: {name: a}}, ${json('b', 1)}]`,
    `${head('a')}items: [{metadata: {name: b}}]`,
    'apiVersion: x.io/v1\nkind: ShoppingList\nmetadata: {name: a}\nspec: {items: [tea]}',
  ]);
});

test('JSON followed by YAML', async ({ skip }) => {
  const { clientVersion } = JSON.parse(await sharedCluster().kubectl(['version', '--client', '-o', 'json']));
  skip(Number.parseInt(clientVersion.minor, 10) < 33, 'kubectl reads this since 1.33');
  await expectParity([`${json('a', 1)}\n---\n${json('b', '0644')}`]);
});

test('the table of built-in kinds agrees with the server', async () => {
  const get = async (path) => JSON.parse(await sharedCluster().kubectl(['get', '--raw', path]));
  const { items } = await get('/apis/apiregistration.k8s.io/v1/apiservices');
  const own = items.filter(
    ({ metadata }) => metadata.labels?.['kube-aggregator.kubernetes.io/automanaged'] === 'onstart',
  );
  expect(own.length).toBeGreaterThan(15);
  for (const { spec } of own) {
    const { group = '', version } = spec;
    const { resources } = await get(group ? `/apis/${group}/${version}` : `/api/${version}`);
    for (const { kind, name, shortNames = [], namespaced } of resources.filter(({ name }) => !name.includes('/'))) {
      expect(builtinKind({ group, kind })).toEqual({ group, kind, plural: name, shortNames, namespaced });
    }
  }
});
