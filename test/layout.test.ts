import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, test } from 'vitest';

const root = resolve(import.meta.dirname, '..');
const BASE = ['src/model', 'graph'];

/** What each part may import besides itself. The parts that join the others are not listed. */
const MAY_IMPORT = {
  graph: [],
  'src/model': ['graph'],
  'src/load': BASE,
  'src/project': BASE,
  'src/infer': BASE,
  'src/plan': BASE,
  'src/health': BASE,
  'src/execute': [...BASE, 'src/health'],
  'src/record': BASE,
  'src/cluster': BASE,
  'src/sandbox': BASE,
  'src/ui': BASE,
};

const ONLY_USER = [
  [/^graphology/, 'graph'],
  [/^@kubernetes\/client-node/, 'src/cluster'],
  [/^(ink|react)(\/|$)/, 'src/ui/tui'],
  [/^(yargs|node:process)(\/|$)/, 'cmd'],
] as const;

const within = (path, folder) => path.startsWith(`${folder}/`);

const imports = ['cmd', 'graph', 'src']
  .flatMap((top) => readdirSync(join(root, top), { recursive: true }).map((name) => `${top}/${name}`))
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) =>
    [...readFileSync(join(root, file), 'utf8').matchAll(/(?:from |import\(|require\()'([^']+)'/g)].map(([, name]) => ({
      file,
      target: name.startsWith('.') ? relative(root, resolve(root, dirname(file), name)) : name,
      local: name.startsWith('.'),
    })),
  );

test.each(Object.entries(MAY_IMPORT))('%s imports only %j', (part, allowed) => {
  const own = imports.filter(({ file, local }) => local && within(file, part));
  expect(own.length).toBeGreaterThan(0);
  expect(own.filter(({ target }) => ![part, ...allowed].some((folder) => within(target, folder)))).toEqual([]);
});

test('the workflow imports no view and no command', () => {
  const own = imports.filter(({ file }) => within(file, 'src/workflow') || file === 'src/index.ts');
  expect(own.filter(({ target }) => within(target, 'src/ui') || within(target, 'cmd'))).toEqual([]);
});

test('commands reach the stages only through the workflow', () => {
  const allowed = ['cmd', 'src/workflow', 'src/ui', 'src/model', 'src/sandbox'];
  const own = imports.filter(({ file, local, target }) => local && within(file, 'cmd') && target !== 'package.json');
  expect(own.filter(({ target }) => !allowed.some((folder) => within(target, folder)))).toEqual([]);
});

test.each(ONLY_USER)('%s is used by %s alone', (pattern, folder) => {
  const uses = imports.filter(({ target, local }) => !local && pattern.test(target));
  expect(uses.length).toBeGreaterThan(0);
  expect(uses.filter(({ file }) => !within(file, folder))).toEqual([]);
});
