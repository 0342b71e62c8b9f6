import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { connect } from '../../src/cluster/index.js';
import { passingFaults } from '../../src/kube/retry.js';
import { newRecord } from '../../src/record/format.js';
import { writeRecord } from '../../src/record/store.js';
import { sharedCluster } from './support/harness.js';
import { configMap } from './support/objects.js';
import { unique } from './support/stack.js';
import { contents, inputOf, succeed } from './support/survival.js';

const cluster = sharedCluster();

/** Applies, plans and destroys, and gives the stack's Secrets as they stood after the apply. */
async function roundTrip(objects: readonly object[]) {
  const name = await cluster.namespace(unique('large'));
  const [input, stack] = [inputOf(objects), ['--stack', name, '-n', name]];
  await succeed(cluster, ['apply', input, ...stack, '--yes']);
  const { items } = JSON.parse(await cluster.kubectl(['get', 'secrets', '-n', name, '-o', 'json']));
  const members = await contents(cluster, name, 'configmaps');
  const { stdout } = await succeed(cluster, ['plan', input, ...stack, '--detailed-exitcode', '-o', 'json']);
  expect(JSON.parse(stdout).summary.unchanged).toBe(objects.length);
  await succeed(cluster, ['destroy', ...stack, '--yes']);
  expect(await contents(cluster, name)).toEqual([]);
  return { members, head: items.find(({ type }) => type === 'kplan.dev/record'), secrets: items.length };
}

/** Random, so that it does not compress. */
const longName = () => randomBytes(120).toString('hex');

test('CRDs that together pass the size of a Secret round-trip', async () => {
  const groups = Array.from({ length: 5 }, () => `${unique('large')}.kplan.test`);
  const crd = (group: string) => {
    const spec = { type: 'object', description: randomBytes(200_000).toString('hex') };
    const version = {
      name: 'v1',
      served: true,
      storage: true,
      schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
    };
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `kettles.${group}` },
      spec: { group, scope: 'Namespaced', names: { kind: 'Kettle', plural: 'kettles' }, versions: [version] },
    };
  };
  expect((await roundTrip(groups.map(crd))).secrets).toBe(3);
  expect(
    await cluster.kubectl(['get', 'crd', '--ignore-not-found', ...groups.map((group) => `kettles.${group}`)]),
  ).toBe('');
});

test('objects with long names round-trip', async () => {
  expect((await roundTrip(Array.from({ length: 50 }, () => configMap(longName())))).members).toHaveLength(50);
});

test('a record in parts is read, rewritten and deleted, with no part left over', async () => {
  const name = await cluster.namespace(unique('large'));
  const stack = ['--stack', name, '-n', name];
  const secrets = () => contents(cluster, name, 'secrets');
  // What a run leaves that is killed as soon as it has recorded its intent.
  const entries = Array.from({ length: 7000 }, () => ({
    id: `ConfigMap/${name}/${longName()}`,
    apiVersion: 'v1',
    pending: true,
  }));
  const client = await connect({ kubeconfig: cluster.kubeconfig }, { cwd: '/', env: {} });
  await writeRecord(client, { name, namespace: name }, { ...newRecord(), entries }, undefined, passingFaults(60_000));
  client.close();
  const before = await secrets();
  expect(before).toHaveLength(3);

  await succeed(cluster, ['apply', inputOf([configMap('one')]), ...stack, '--target', 'cm/one', '--yes']);
  const after = await secrets();
  expect(after).toHaveLength(3);
  expect(after.filter((secret) => before.includes(secret))).toEqual([`secret/kplan.${name}`]);
  await succeed(cluster, ['destroy', ...stack, '--yes']);
  expect(await contents(cluster, name)).toEqual([]);
});

test.runIf(process.env.KPLAN_LARGE)(
  '10,000 of them round-trip, with a record in parts',
  { timeout: 1_800_000 },
  async () => {
    const { head, members } = await roundTrip(Array.from({ length: 10_000 }, () => configMap(longName())));
    expect(members).toHaveLength(10_000);
    expect(head.data).toBeUndefined();
    expect(Number(head.metadata.annotations['kplan.dev/content'].split('/')[1])).toBeGreaterThan(1);
  },
);
