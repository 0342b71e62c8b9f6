import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { canonicalRemote } from '../../src/workflow/stacks/git.js';
import { checkStackName, deriveStackName } from '../../src/workflow/stacks/name.js';

const scratch = mkdtempSync(join(tmpdir(), 'kplan-names-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const derive = (cwd, ...paths) => deriveStackName(paths, { cwd, env: process.env });

function clone(remote) {
  const dir = mkdtempSync(join(scratch, 'clone-'));
  for (const path of ['k8s', 'other/k8s']) mkdirSync(join(dir, path), { recursive: true });
  execFileSync('git', ['init', '--quiet', dir]);
  if (remote) execFileSync('git', ['-C', dir, 'remote', 'add', 'origin', remote]);
  return dir;
}

test.for([
  'https://git.test/acme/shop',
  'https://git.test/Acme/Shop.git/',
  'https://ci:token@git.test:8443/acme/shop.git',
  'git@git.test:acme/shop.git',
  'ssh://git@git.test:2222/acme/shop.git',
  'git+ssh://git.test/acme/shop',
])('%s is the same remote', (url) => {
  expect(canonicalRemote(url)).toBe('git.test/acme/shop');
});

test('a derived name never changes, or stacks would lose their records', async () => {
  expect(await derive(clone('git@git.test:acme/shop.git'), 'k8s')).toBe('k8s-66319be96d');
});

test('it does not depend on how the paths are spelt, or on whether they still exist', async () => {
  const dir = clone('git@git.test:acme/shop.git');
  symlinkSync('k8s', join(dir, 'link'));
  const name = await derive(dir, 'k8s', 'other/k8s');
  expect(await derive(join(dir, 'other'), './k8s/', '../link', join(dir, 'k8s'))).toBe(name);
  rmSync(join(dir, 'other'), { recursive: true });
  expect(await derive(dir, 'k8s', 'other/k8s')).toBe(name);
});

test('it differs between repositories, folders and sets of folders', async () => {
  const shop = clone('git@git.test:acme/shop.git');
  const names = await Promise.all([
    derive(shop, 'k8s'),
    derive(shop, 'other/k8s'),
    derive(shop, 'k8s', 'other/k8s'),
    ...['git@git.test:acme/blog.git', undefined, undefined].map((remote) => derive(clone(remote), 'k8s')),
  ]);
  expect(new Set(names).size).toBe(6);
});

test('it is a valid name for any path', async () => {
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: fc.constantFrom(...'aZ9-_. é'), maxLength: 80, size: 'max' }), async (path) => {
      const name = await derive(scratch, `./${path}`);
      expect(checkStackName(name)).toBe(name);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.for(['', 'Shop', 'a.b', '-a', 'a/b', 'a'.repeat(64)])('%j is refused as a name', (name) => {
  expect(() => checkStackName(name)).toThrow('cannot be the name of a stack');
});
