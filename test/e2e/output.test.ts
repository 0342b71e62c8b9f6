import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bin, folder, sharedCluster } from './support/harness.js';
import { configMap, yaml } from './support/objects.js';
import { launch } from './support/run.js';
import { unique } from './support/stack.js';
import { contents, inputOf } from './support/survival.js';

const cluster = sharedCluster();
const MAPS = Array.from({ length: 20 }, (_, index) => configMap(`settings-${index}`));

function shell(script: string) {
  const env = { PATH: process.env.PATH, NODE: process.execPath, BIN: bin(), KUBECONFIG: cluster.kubeconfig };
  const cwd = folder({ 'a.yaml': MAPS.map((map) => yaml(map)).join('\n---\n') });
  return launch('sh', ['-c', `kplan() { "$NODE" "$BIN" "$@"; }; ${script}`], { env, cwd }).done;
}

describe.concurrent('output that cannot be written', () => {
  test.skipIf(!existsSync('/dev/full')).for(['graph a.yaml', '--help'])('fails `%s` on a full disk', async (args) => {
    expect(await shell(`kplan ${args} >/dev/full`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cannot write to standard output: ENOSPC'),
    });
  });

  test('is a failure when only a part fits', async () => {
    expect(await shell('ulimit -f 1; kplan graph a.yaml -o json >cut.json')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('EFBIG'),
    });
  });

  test.skipIf(!existsSync('/dev/full'))('keeps a plan that it would have shown from being carried out', async () => {
    const name = await cluster.namespace(unique('output'));
    expect((await shell(`kplan apply a.yaml -n ${name} --yes >/dev/full`)).code).toBe(1);
    expect(await contents(cluster, name, 'configmaps,secrets')).toEqual([]);
  });

  test('neither ends nor fails a run when the reader has gone', async () => {
    const name = await cluster.namespace(unique('output'));
    const run = cluster.start(['apply', inputOf([configMap('a')]), '--stack', name, '-n', name, '--yes']);
    run.child.stdout.destroy();
    expect(await run.done).toMatchObject({ code: 0, stderr: '' });
    expect(await contents(cluster, name, 'configmaps,leases')).toEqual(['configmap/a']);
  });
});
