import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Files } from '../../src/watch/files.js';

test.each([
  ['app.yaml', true],
  ['deep/new.json', true],
  ['overlay/settings.env', true],
  ['watch.log', false],
  ['.app.yaml.swp', false],
  ['.git/index.json', false],
  ['node_modules/a/package.json', false],
])('a write to %s changes the stamp: %s', (name, counts) => {
  const dir = mkdtempSync(join(tmpdir(), 'kplan-files-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const write = (file, text) => {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), text);
  };
  write('app.yaml', 'a');
  write('overlay/kustomization.yaml', 'a');
  symlinkSync('.', join(dir, 'loop'));
  const files = new Files();
  files.follow([dir]);
  const before = files.stamp;
  write(name, 'longer');
  files.look('now');
  expect(files.stamp !== before).toBe(counts);
});
