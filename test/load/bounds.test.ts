import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { graph } from '../../src/index.js';
import { MOST_AT_ONCE } from '../../src/load/sources/child.js';
import { tree } from '../support/tree.js';

/** Each stack's renderer leaves a temporary file, notes the id of a child of its own, and waits for it. */
function hanging(stacks: number, env = {}) {
  const names = Array.from({ length: stacks }, (_, index) => [`s${index}`, { sources: ['o'] }]);
  const cwd = tree({
    'kplan.yaml': JSON.stringify({ version: 1, stacks: Object.fromEntries(names) }),
    'o/kustomization.yaml': 'resources: []',
    'bin/kustomize': '#!/bin/sh\nmktemp\nsleep 600 &\necho $! >> children\nwait',
    children: '',
  });
  const host = { cwd, env: { PATH: `${cwd}/bin:/bin:/usr/bin`, TMPDIR: tree(), ...env } };
  return { host, children: () => readFileSync(join(cwd, 'children'), 'utf8').split('\n').filter(Boolean) };
}

/** An orphan stays a zombie where nothing collects it. */
const isRunning = (pid: string) => /^\s*[^Z\s]/.test(String(spawnSync('ps', ['-o', 'stat=', '-p', pid]).stdout));

test('few renderers run at once, and an abort ends them with their children and their files', async () => {
  const { host, children } = hanging(30);
  const [stop, reason] = [new AbortController(), new Error('stop')];
  const ended = graph({ host, signal: stop.signal }).catch((error) => error);
  await vi.waitUntil(() => children().length >= MOST_AT_ONCE, { timeout: 60_000 });
  expect(children().every(isRunning)).toBe(true);
  stop.abort(reason);
  expect(await ended).toBe(reason);
  await vi.waitUntil(() => !children().some(isRunning) && readdirSync(host.env.TMPDIR).length === 0, {
    timeout: 60_000,
  });
  expect(children()).toHaveLength(MOST_AT_ONCE);
});

test.for([
  ['50ms', 'renderer-timeout'],
  ['50', 'usage'],
])('KPLAN_RENDER_TIMEOUT=%s gives %s', async ([timeout, code]) => {
  const { host } = hanging(1, { KPLAN_RENDER_TIMEOUT: timeout });
  await expect(graph({ host })).rejects.toMatchObject({ diagnostics: [{ code }] });
  expect(readdirSync(host.env.TMPDIR)).toEqual([]);
});
