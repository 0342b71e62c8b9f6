import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serveChart } from '../support/chart-server.js';
import { tools } from '../support/tools.js';
import { folder, sharedCluster } from './support/harness.js';
import { succeeded, unique } from './support/stack.js';
import { watcher } from './support/watcher.js';

const project = (repo: string, version: string, namespace = 'default') =>
  JSON.stringify({ version: 1, namespace, stacks: { db: { sources: [{ helm: { chart: 'db', repo, version } }] } } });

test.concurrent('a locked project is planned with its repository down, and a watcher follows the lock', async (context) => {
  tools(context, 'helm');
  const cluster = sharedCluster();
  const ns = await cluster.namespace(unique('locked'));
  const source = folder({
    'db/Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0',
    'db/templates/a.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}\ndata: {v: "{{ .Chart.Version }}"}',
  });
  const server = await serveChart('db', { '1.0.0': join(source, 'db'), '1.1.0': join(source, 'db') });
  context.onTestFinished(server.close);
  const cwd = folder({ 'kplan.yaml': project(server.url, '1.0.0', ns) });
  const lock = async (...flags) =>
    succeeded(await cluster.kplan(['lock', ...flags], { cwd, env: { KUBECONFIG: '/nonexistent' } })).stdout;
  expect(await lock()).toBe(`+ ${server.url}/db 1.0.0\nWrote kplan.lock.\n`);
  const file = join(cwd, 'kplan.lock');
  const older = readFileSync(file);
  writeFileSync(join(cwd, 'kplan.yaml'), project(server.url, '^1', ns));
  expect(await lock('--update')).toContain('/db 1.0.0 → 1.1.0');
  server.close();

  const running = watcher(cluster.start(['watch', '--heal', '--yes', '-o', 'json'], { cwd }), context.onTestFinished);
  const reaches = (version) => running.sees(async () => (await cluster.get('configmap', 'db', ns))?.data.v === version);
  await reaches('1.1.0');
  writeFileSync(file, older);
  await reaches('1.0.0');
  expect((await running.stop()).code).toBe(0);
});

test.concurrent.for([
  [['plan'], 'SIGTERM'],
  [['apply', '--yes'], 'SIGINT'],
] as const)('%j stops Helm on %s, and leaves no temporary file', async ([args, signal], context) => {
  tools(context, 'helm');
  const silent = createServer().listen(0, '127.0.0.1');
  context.onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const cwd = folder({ 'kplan.yaml': project(`http://127.0.0.1:${silent.address().port}`, '1.0.0') });
  const TMPDIR = folder();
  const running = sharedCluster().start([...args, '--state-namespace', unique('none')], { cwd, env: { TMPDIR } });
  const [socket]: Socket[] = await once(silent, 'connection');
  const closed = new Promise((resolve) =>
    socket
      .on('error', () => {})
      .on('close', resolve)
      .resume(),
  );
  running.child.kill(signal);
  expect((await running.done).code).toBe(130);
  await closed;
  expect(readdirSync(TMPDIR)).toEqual([]);
});
