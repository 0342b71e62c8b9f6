import { readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { folder, ownCluster } from './support/harness.js';
import { configMap, deployment, service, yaml } from './support/objects.js';
import { succeeded } from './support/stack.js';
import { watcher } from './support/watcher.js';

const EXAMPLE = resolve(import.meta.dirname, '../../examples/in-cluster');
const [FIRST, SECOND] = ['1', '2'].map((digit) => digit.repeat(40));

// No container runs in the sandbox, so the test plays the pod: its arguments, its token and git-sync's volume.
test("the example's watcher follows git-sync's link, a new token and a restart of the API server", async () => {
  const cluster = await ownCluster();
  onTestFinished(() => cluster.stop());
  succeeded(await cluster.kplan(['apply', EXAMPLE, '--stack', 'watcher', '--yes']));

  const app = (k) => yaml([configMap('settings', { k }), service('web'), deployment('web')]);
  const git = folder({
    [`.worktrees/${FIRST}/k8s/app.yaml`]: app('one'),
    [`.worktrees/${SECOND}/k8s/app.yaml`]: app('two'),
  });
  const publish = (commit) => {
    symlinkSync(`.worktrees/${commit}`, join(git, 'next'));
    renameSync(join(git, 'next'), join(git, 'current'));
  };
  const pod = folder();
  // A token that is bound to a Secret stops working when that is deleted.
  const issueToken = async (name) => {
    await cluster.kubectl(['-n', 'kplan', 'create', 'secret', 'generic', name]);
    const bound = ['--bound-object-kind=Secret', `--bound-object-name=${name}`];
    writeFileSync(join(pod, 'token'), await cluster.kubectl(['-n', 'kplan', 'create', 'token', 'watcher', ...bound]));
  };
  await issueToken('first');
  const config = parse(readFileSync(cluster.kubeconfig, 'utf8'));
  config.users[0].user = { tokenFile: join(pod, 'token') };
  writeFileSync(join(pod, 'kubeconfig'), JSON.stringify(config));
  const { containers } = (await cluster.get('deployment', 'watcher', 'kplan')).spec.template.spec;
  const args = containers[0].args.map((arg) => arg.replace(/^\/git/, git).replace(':8080', '127.0.0.1:0'));
  const watch = watcher(cluster.start([...args, '-o', 'json'], { env: { KUBECONFIG: join(pod, 'kubeconfig') } }));
  const [url] = await watch.waitFor(/http:\/\/127\.0\.0\.1:\d+/);
  const readiness = async () => (await fetch(url + containers[0].readinessProbe.httpGet.path)).status;
  const holds = async (k) => (await cluster.get('configmap', 'settings', 'storefront'))?.data.k === k;

  await watch.says('watch.retrying');
  expect(await readiness()).toBe(503);
  publish(FIRST);
  await watch.says('watch.synced');
  expect(await readiness()).toBe(200);
  publish(SECOND);
  rmSync(join(git, '.worktrees', FIRST), { recursive: true });
  await watch.says('watch.synced', 2);
  expect(await holds('two')).toBe(true);
  const history = await cluster.kplan(['history', '--stack', 'storefront', '--state-namespace', 'kplan', '-o', 'json']);
  expect(JSON.parse(history.stdout).stacks[0].revisions.map(({ commit }) => commit)).toEqual([FIRST, SECOND]);

  // The restart also empties the server's cache of tokens.
  await issueToken('second');
  await cluster.kubectl(['-n', 'kplan', 'delete', 'secret', 'first']);
  await cluster.restartApiServer();
  await cluster.kubectl(['-n', 'storefront', 'delete', 'configmap', 'settings']);
  await watch.sees(() => holds('two'));
  expect((await watch.stop()).code).toBe(0);
});
