import { describe, expect, test } from 'vitest';
import { tools } from '../support/tools.js';
import { folder } from './support/harness.js';
import { configMap, deployment, secret, service, yaml } from './support/objects.js';
import { mustRun } from './support/run.js';
import { newStack, succeeded, unique } from './support/stack.js';

/** What is left of an object without kplan's marks, and without what the server keeps for itself. */
function content({ status, metadata: { managedFields, resourceVersion, generation, ...metadata }, ...rest }) {
  const { 'applyset.kubernetes.io/part-of': _, ...labels } = metadata.labels ?? {};
  const { 'kplan.dev/stack': __, ...annotations } = metadata.annotations ?? {};
  return { ...rest, metadata: { ...metadata, labels, annotations } };
}

describe.concurrent('forget', () => {
  test('takes off only the marks, and kubectl and kplan can both go on from there', async () => {
    const s = await newStack('forget');
    const app = (level) => [
      configMap('app', { level }),
      secret('key', { a: 'one' }),
      deployment('web'),
      service('web'),
    ];
    await s.apply(app('info'));
    const members = async () => [
      await s.get('configmap', 'app'),
      await s.get('secret', 'key'),
      await s.get('deployment', 'web'),
      await s.get('service', 'web'),
    ];
    const [before, pods, writes] = [await members(), await s.podUids(), s.watchWrites()];

    const { stdout, all } = succeeded(await s.run('forget'));
    expect(stdout).toMatch(/^Forget stack test .*Forget complete in .*: 4 forgotten\./s);
    expect(all).not.toMatch(/destroy/i);
    const after = await members();
    expect(after.map(content)).toEqual(before.map(content));
    expect(JSON.stringify(after)).not.toMatch(/applyset|kplan.dev\/stack/);
    expect(writes().filter(({ verb, name }) => verb === 'delete' && !name?.startsWith('kplan.'))).toEqual([]);
    expect(await s.names('secrets,leases')).toEqual(['key']);

    await s.kubectl(['apply', '--server-side', '-f', '-'], configMap('app', { level: 'debug' }));
    await s.apply(app('warn'));
    await s.settled(app('warn'));
    expect(await s.podUids()).toEqual(pods);
  });

  test('lets Helm take the objects, change and remove their fields, and restart nothing', async (context) => {
    tools(context, 'helm');
    const s = await newStack('to-helm', { name: unique('web') });
    const app = (data) => [configMap('app', data), deployment('web')];
    const helm = (command, data, ...flags) => {
      const files = { 'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n' };
      const chart = folder({ ...files, 'templates/all.yaml': yaml(app(data)) });
      return mustRun('helm', [command, 'web', chart, '-n', s.ns, ...flags], {
        env: { PATH: process.env.PATH, HOME: s.cwd, KUBECONFIG: s.cluster.kubeconfig },
      });
    };
    await s.apply(app({ a: '1', b: '1' }));
    const pods = await s.podUids();
    await s.succeed('forget');
    await helm('install', { a: '1', b: '1' }, '--take-ownership', '--no-hooks');
    await helm('upgrade', { a: '2' });
    await s.destroy();
    expect((await s.get('configmap', 'app')).data).toEqual({ a: '2' });
    expect(await s.podUids()).toEqual(pods);
  });
});
