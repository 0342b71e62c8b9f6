import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';

const root = resolve(import.meta.dirname, '..');
const read = (file: string) => JSON.parse(readFileSync(join(root, file), 'utf8'));

test('the dependencies are exactly the packages that the CLI and the library import at run time', async () => {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['cmd/kplan.ts', 'src/index.ts'],
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    outdir: 'unwritten',
    write: false,
    metafile: true,
  });
  const imported = Object.values(metafile.outputs)
    .flatMap(({ imports }) => imports)
    .filter(({ external, path }) => external && !isBuiltin(path))
    .map(({ path }) => /^(@[^/]+\/)?[^/]+/.exec(path)[0]);
  expect([...new Set(imported)].sort()).toEqual(Object.keys(read('package.json').dependencies).sort());
});

test('the lock file names no registry, so that it installs from any', () => {
  const packages = Object.entries(read('package-lock.json').packages);
  expect(packages.length).toBeGreaterThan(1);
  expect(packages.filter(([, entry]) => 'resolved' in entry)).toEqual([]);
});
