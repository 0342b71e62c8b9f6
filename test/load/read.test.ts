import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readPaths } from '../support/read-paths.js';
import { tree } from '../support/tree.js';

const MAP = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n';

async function read(cwd, inputs = ['.'], stdin = undefined) {
  const { documents, diagnostics } = await readPaths(inputs, { cwd, env: { PATH: cwd }, stdin });
  return { files: documents.map(({ source }) => source.file), codes: diagnostics.map(({ code }) => code) };
}

test('inputs are read in order, folders by name, and each file once', async () => {
  const cwd = tree({ 'k/b.yml': MAP, 'k/a/z.json': '{"kind": "X"}', 'k/c.yaml': '->b.yml', 'm.txt': MAP });
  expect(await read(cwd, ['m.txt', '-', 'k', './k/', '-'], Readable.from([Buffer.from(MAP)]))).toEqual({
    files: ['m.txt', '<stdin>', 'k/a/z.json', 'k/b.yml'],
    codes: [],
  });
});

test.each([
  ['README.md', MAP, []],
  ['.github/ci.yaml', MAP, []],
  ['.gitlab-ci.yml', 'stages: [a]', []],
  ['.#a.yaml', '->user@host.1', []],
  ['kplan.yaml', 'version: 1', []],
  ['.hidden.yaml', MAP, ['file-skipped']],
  ['values-prod.yaml', 'kind: DaemonSet', ['file-skipped']],
  ['package.json', '{"name": "x"}', ['file-skipped']],
  ['tsconfig.json', '// note\n{"a": 1}', ['file-skipped']],
  ['compose.yaml', 'services: {}', ['file-skipped']],
  ['patch.json', '[{"op": "add"}]', ['file-skipped']],
  ['node_modules/x/a.yaml', MAP, ['file-skipped']],
  ['a.yaml~', MAP, ['file-skipped']],
  ['a.yaml.orig', MAP, ['file-skipped']],
  ['a.YAML', MAP, ['file-skipped']],
  ['empty.yaml', '', ['file-skipped']],
  ['deep/loop', '->..', ['file-skipped']],
  ['gone.yaml', '->nowhere', ['path-unreadable']],
  ['gone', '->nowhere', ['path-unreadable']],
  ['self.yaml', '->self.yaml', ['path-unreadable']],
  ['broken.yaml', 'a: [', ['yaml-syntax']],
  ['values.yaml', `${MAP}a: [`, ['yaml-syntax']],
  ['array.json', '[{"apiVersion": "v1"}]', ['bare-list']],
  ['pointer.yaml', 'version 1\noid sha256:00', ['not-an-object']],
  ['base/kustomization.yaml', 'resources: []', ['renderer-missing']],
  ['chart/Chart.yaml', 'apiVersion: v2', ['renderer-missing']],
])('%s in a folder gives no object, and says so: %j %j', async (name, content, codes) => {
  expect(await read(tree({ [name]: content, 'z.yaml': MAP }))).toEqual({ files: ['z.yaml'], codes });
});

test.each([
  ['a.yaml', 'apiversion: v1\nKind: ConfigMap'],
  ['a.yaml', 'spec: {replicas: 1}'],
  ['values.yaml', MAP],
  ['kplan.yaml', MAP],
])('%s with %j may be a manifest, so it is not skipped', async (name, content) => {
  expect(await read(tree({ [name]: content }))).toEqual({ files: [name], codes: [] });
});

test('a file that is named is never a stray', async () => {
  expect((await read(tree({ 'values.yaml': 'a: 1' }), ['.', 'values.yaml'])).files).toEqual(['values.yaml']);
});

test('a path that gives no objects is pointed out, unless another path has read them', async () => {
  const cwd = tree({ 'k/a.yaml': MAP, 'link.yaml': '->k/a.yaml', 'bare/README.md': '', 'blank.yaml': '# none' });
  const host = { cwd, env: {}, stdin: Readable.from([]) };
  const { diagnostics } = await readPaths(['k', 'k/a.yaml', 'link.yaml', 'bare', 'blank.yaml', '-'], host);
  expect(diagnostics).toMatchObject(
    ['bare', 'blank.yaml', 'standard input'].map((name) => ({
      code: 'empty-source',
      message: `no objects in ${name}`,
    })),
  );
});

test('a mounted ConfigMap is read once', async () => {
  const cwd = tree({ '..2024/a.yaml': MAP, '..data': '->..2024', 'a.yaml': '->..data/a.yaml' });
  expect(await read(cwd)).toEqual({ files: ['a.yaml'], codes: [] });
});

test('a link to a parent does not bring in its other folders', async () => {
  const cwd = tree({ 'dev/a.yaml': MAP, 'dev/up': '->..', 'prod/a.yaml': MAP });
  expect(await read(cwd, ['dev'])).toEqual({ files: ['dev/a.yaml'], codes: ['file-skipped'] });
});

test('a pipe in a folder is not opened', async () => {
  const cwd = tree({});
  execFileSync('mkfifo', [join(cwd, 'a.yaml')]);
  expect(await read(cwd)).toEqual({ files: [], codes: ['file-skipped', 'empty-source'] });
});

test('a missing path names the nearest one', async () => {
  const { diagnostics } = await readPaths(['aps/wbe.yaml'], { cwd: tree({ 'apps/web.yaml': MAP }), env: {} });
  expect(diagnostics).toMatchObject([
    { code: 'path-not-found', hint: expect.stringMatching(/apps\/web.yaml.*destroy/) },
  ]);
});

test('files are measured against the size limit together, before any is read', async () => {
  const cwd = tree({ 'a.yaml': '', 'b.yaml': '' });
  for (const name of ['a.yaml', 'b.yaml']) truncateSync(join(cwd, name), 300 * 2 ** 20);
  expect((await read(cwd)).codes).toEqual(['limit-input-size']);
});

test('an endless stream is cut off', async () => {
  const chunk = Buffer.alloc(2 ** 24);
  async function* endless() {
    for (;;) yield chunk;
  }
  expect((await read(tree({}), ['-'], endless())).codes).toEqual(['limit-input-size']);
});
