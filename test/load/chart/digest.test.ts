import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readArchive, readFolder } from '../../../src/load/sources/helm/chart/files.js';
import { tools } from '../../support/tools.js';
import { tree } from '../../support/tree.js';
import { chart, find, hostAt, refusal, withoutHelm } from './support.js';

const digestOf = async (files, spec = {}) => (await find(withoutHelm(hostAt(tree(files))), spec)).digest;
const template = (text: string) => ({ 'templates/b.yaml': `{{ ${text} }}` });
const ANY_FILE = template('.Files.Get .Values.file');
const REMOTE = [{ name: 'db', version: '1.0.0', repository: 'https://charts.invalid' }];

test('the digest of a chart never changes, since that would upgrade every release', async () => {
  expect(await digestOf({ ...chart('web', REMOTE, ANY_FILE), ...chart('web/charts/sub') })).toBe(
    'sha256:cf0aadb5f74b77cf878db8847cde690a49b870edc998603a6394339ee10ad6e7',
  );
});

test.for([
  ['templates/c.yaml', {}, true],
  ['values.yaml', {}, true],
  ['values.schema.json', {}, true],
  ['crds/c.yaml', {}, true],
  ['charts/sub/values.yaml', {}, true],
  ['conf/a', template('.Files.Get "conf/a"'), true],
  ['conf/a', template('(.Files.Glob "conf/*").AsConfig'), true],
  ['conf/a', template('$.Files.Get (printf "conf/%s" .name)'), true],
  ['conf/a', template('(index . "Files").Get "x"'), true],
  ['conf/a', { 'values.yaml': 'a: \'{{ .Files.Get "conf/a" }}\'' }, true],
  ['conf/a', { ...template('tpl (.Files.Get "x") .'), x: '{{ .Files.Get "conf/a" }}' }, true],
  ['conf/a', { 'charts/sub/templates/_h.tpl': '{{ .Files.Get .name }}' }, true],
  ['README.md', ANY_FILE, true],
  ['README.md', {}, false],
  ['values-dev.yaml', template('.Files.Get "conf/a"'), false],
  ['charts/_old/values.yaml', {}, false],
  ['templates/.a.yaml.swp', {}, false],
  ['templates/c.bak', { '.helmignore': '*.bak' }, false],
  ['.git/HEAD', ANY_FILE, false],
  ['kplan.yaml', ANY_FILE, false],
  ['kplan.lock', ANY_FILE, false],
  ['Chart.lock', ANY_FILE, false],
] as const)('%s beside %j counts: %s', async ([name, files, counts]) => {
  const before = { ...chart('web/charts/sub'), ...chart('web', [], files) };
  expect((await digestOf(before)) !== (await digestOf({ ...before, [`web/${name}`]: 'a: 1' }))).toBe(counts);
});

test('a saved plan does not count, whatever its name', async () => {
  const folder = join(import.meta.dirname, '../../record/fixtures');
  const before = chart('web', [], ANY_FILE);
  const plan = `${JSON.stringify(JSON.parse(readFileSync(join(folder, 'plan-1.json'), 'utf8')))}\n`;
  expect(await digestOf({ ...before, 'web/out': plan })).toBe(await digestOf(before));
});

test.for([
  ["the user's values", { ...chart('web'), 'v.yaml': 'a: \'{{ .Files.Get "f" }}\'' }, { values: ['v.yaml'] }, true],
  ['a template of a dependency that is not fetched yet', chart('web', REMOTE, template('include "db.x" .')), {}, true],
  ['nothing but that dependency', chart('web', REMOTE), {}, false],
] as const)('a file that may be read by %s', async ([, files, spec, counts]) => {
  expect((await digestOf(files, spec)) !== (await digestOf({ ...files, 'web/f': '1' }, spec))).toBe(counts);
});

test('links and file:// dependencies are followed', async () => {
  const files = {
    ...chart('web', [{ name: 'lib', repository: 'file://../lib' }], { 'values.yaml': '->../shared.yaml' }),
    ...chart('lib'),
    'shared.yaml': 'a: 1',
  };
  const edits = [{}, { 'shared.yaml': 'a: 2' }, { 'lib/values.yaml': 'a: 2' }];
  expect(new Set(await Promise.all(edits.map((edit) => digestOf({ ...files, ...edit })))).size).toBe(3);
});

test('the files of a folder are those that Helm packs', async (context) => {
  tools(context, 'helm');
  const rules = [
    '# a',
    '*.bak',
    '/top',
    'docs/',
    'a/*.txt',
    'x?',
    '[0-9]*',
    '(b)',
    '{c,d}',
    ' .hidden ',
    './e',
    '[^a-z]z',
  ];
  const names = 'f.bak g/.f.bak top g/top docs/a g/docs a/b.txt g/a/b.txt xy xyz 1a (b) b c {c,d} .hidden e Zz zz';
  const files = {
    ...ANY_FILE,
    '.helmignore': rules.join('\r\n'),
    ...Object.fromEntries(names.split(' ').map((name) => [name, ''])),
  };
  const host = hostAt(
    tree(chart('web', [{ name: 'sub', version: '1.0.0', repository: '' }], { ...files, ...chart('charts/sub') })),
  );
  execFileSync('helm', ['package', 'web'], host);
  const packed = readArchive(readFileSync(join(host.cwd, 'web-1.0.0.tgz')), '');
  expect([...readFolder(join(host.cwd, 'web'), '').keys()].sort()).toEqual([...packed.keys()].sort());
  const archive = await find(withoutHelm(host), { chart: 'web-1.0.0.tgz' });
  expect(archive).toMatchObject({ name: 'web', version: '1.0.0', isFolder: false });
});

test.for([
  [{ 'web/values.yaml': '' }, 'invalid-chart', 'it has no Chart.yaml'],
  [{ web: 'text' }, 'invalid-chart', 'not a .tgz archive'],
  [chart('web', [], { 'charts/db.tgz': 'text' }), 'invalid-chart', 'web/charts/db.tgz'],
  [chart('web', [], { loop: '->.' }), 'path-unreadable', 'web/loop'],
  [chart('web', [], { broken: '->nothing' }), 'path-unreadable', 'web/broken'],
] as const)('what is no chart is refused: %#', async ([files, code, text]) => {
  await expect(digestOf(files)).rejects.toSatisfy(refusal(code, text));
});
