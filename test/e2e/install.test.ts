import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { folder, sharedCluster } from './support/harness.js';
import { mustRun } from './support/run.js';

const root = resolve(import.meta.dirname, '../..');
const cluster = sharedCluster();
// Without what the npm that runs these tests has set for itself.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/.test(name)));
const run = (file, args, cwd, more = {}) => mustRun(file, args, { cwd, env: { ...env, ...more } });
const npm = (args, cwd) => run('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], cwd);
let repository: string;

/** A repository of the working tree, as a fresh clone would have it. */
beforeAll(async () => {
  repository = folder();
  const files = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], root);
  for (const file of files.split('\0').filter((name) => name && existsSync(join(root, name)))) {
    mkdirSync(dirname(join(repository, file)), { recursive: true });
    cpSync(join(root, file), join(repository, file));
  }
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@kplan.test'];
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    [...author, 'commit', '-qm', 'all'],
  ])
    await run('git', args, repository);
  await cluster.namespace('installed');
});

async function applyWith(bin, name) {
  const input = folder({
    'a.yaml': `{apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}}, data: {by: ${name}}}`,
  });
  await run(bin, ['apply', input, '-n', 'installed', '--yes'], input, { KUBECONFIG: cluster.kubeconfig });
  expect((await cluster.get('configmap', name, 'installed')).data).toEqual({ by: name });
}

test('from `npm pack` on a fresh clone, the CLI applies and the typed library plans', async () => {
  const app = folder({
    'package.json': '{"type": "module"}',
    'k8s/a.yaml': '{apiVersion: v1, kind: ConfigMap, metadata: {name: library}}',
  });
  const tarball = (await npm(['pack', '--silent', '--pack-destination', app], repository)).trim().split('\n').at(-1);
  await npm(['install', join(app, tarball)], app);
  await applyWith(join(app, 'node_modules/.bin/kplan'), 'packed');

  const program = `
    import * as kplan from 'kplan';
    const host = { cwd: ${JSON.stringify(app)}, env: { KUBECONFIG: ${JSON.stringify(cluster.kubeconfig)} } };
    const plans: readonly kplan.Plan[] = await kplan.plan({ host, paths: ['k8s'], namespace: 'installed' });
    console.log(JSON.stringify([Object.keys(kplan), plans[0]?.steps.map((step) => step.action)]));`;
  writeFileSync(join(app, 'main.ts'), program);
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2022', '--skipLibCheck', '--ignoreConfig'];
  await run(join(root, 'node_modules/.bin/tsc'), [...flags, 'main.ts'], app);
  expect(JSON.parse(await run(process.execPath, ['main.js'], app))).toEqual([
    ['KplanError', 'apply', 'assessHealth', 'destroy', 'graph', 'plan'],
    ['create'],
  ]);
});

test('from a git URL into a project, the CLI applies', async () => {
  const app = folder({ 'package.json': '{}' });
  await npm(['install', `git+file://${repository}`], app);
  await applyWith(join(app, 'node_modules/.bin/kplan'), 'local');
});

test('from a git URL as a global package, the CLI applies', async () => {
  const prefix = folder();
  await npm(['install', '--global', '--prefix', prefix, `git+file://${repository}`], prefix);
  await applyWith(join(prefix, 'bin/kplan'), 'global');
});
