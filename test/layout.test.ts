import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, test } from 'vitest';

const root = resolve(import.meta.dirname, '..');
/** The lowest block, from the bottom up. Each of its parts may import those before it. */
const SHARED = ['graph', 'src/base', 'src/model', 'src/kube', 'src/annotations', 'src/ownership', 'src/ecosystems'];

/** What each part may import besides itself. The parts that join the others are not listed. */
const MAY_IMPORT = {
  graph: [],
  'src/base': [],
  'src/model': ['src/base'],
  'src/kube': SHARED.slice(0, 3),
  'src/annotations': SHARED.slice(0, 4),
  'src/ownership': SHARED.slice(0, 5),
  'src/load': SHARED,
  'src/project': [...SHARED, 'src/load/syntax'],
  'src/infer': SHARED,
  'src/plan': SHARED,
  'src/health': SHARED,
  'src/execute': [...SHARED, 'src/health'],
  'src/record': SHARED,
  'src/cluster': SHARED,
  'src/sandbox': SHARED,
  'src/ui': SHARED,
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
  const own = imports.filter(({ file }) => within(file, part));
  expect(own.length).toBeGreaterThan(0);
  const isAllowed = (target) => [part, ...allowed].some((folder) => within(target, folder));
  expect(own.filter(({ target, local }) => local && !isAllowed(target))).toEqual([]);
});

test('the workflow imports no view and no command', () => {
  const own = imports.filter(({ file }) => within(file, 'src/workflow') || file === 'src/index.ts');
  expect(own.filter(({ target }) => within(target, 'src/ui') || within(target, 'cmd'))).toEqual([]);
});

test('commands reach the stages only through the workflow', () => {
  const allowed = ['cmd', 'src/workflow', 'src/watch', 'src/ui', 'src/sandbox', ...SHARED];
  const own = imports.filter(({ file, local, target }) => local && within(file, 'cmd') && target !== 'package.json');
  expect(own.filter(({ target }) => !allowed.some((folder) => within(target, folder)))).toEqual([]);
});

test.each(ONLY_USER)('%s is used by %s alone', (pattern, folder) => {
  const uses = imports.filter(({ target, local }) => !local && pattern.test(target));
  expect(uses.length).toBeGreaterThan(0);
  expect(uses.filter(({ file }) => !within(file, folder))).toEqual([]);
});
