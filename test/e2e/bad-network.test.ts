import { afterAll, beforeAll, expect, test } from 'vitest';
import { corpus } from '../support/corpus.js';
import { badNetwork, FAULTS } from './support/bad-network.js';
import { ownCluster, until } from './support/harness.js';
import { configMap, deployment, job } from './support/objects.js';
import { type Exchange, startProxy } from './support/proxy.js';
import { contents, inputOf, succeed } from './support/survival.js';

const SEED = Number(process.env.KPLAN_NETWORK_SEED ?? 1);
let cluster: Awaited<ReturnType<typeof ownCluster>>;
beforeAll(async () => {
  cluster = await ownCluster();
});
afterAll(() => cluster.stop());

/** A server that dies while it establishes a CRD does not take that up again for five minutes. */
async function restartAfterCrds() {
  const established = ['get', 'crd', '-o', 'jsonpath={.items[*].status.conditions[?(@.type=="Established")].status}'];
  await until(async () => (await cluster.kubectl(established)).match(/True/g)?.length === 10, 240_000);
  await cluster.restartApiServer();
}

test('kube-prometheus round-trips while a tenth of the requests fail and the API server restarts', {
  timeout: 900_000,
}, async (context) => {
  const input = corpus(context, 'stacks/kube-prometheus');
  const { handle, counts } = badNetwork(SEED);
  let restarted: Promise<void> | undefined;
  const proxy = await startProxy(cluster, async (exchange) => {
    if (exchange.writes && exchange.path.includes('/deployments/')) {
      restarted ??= restartAfterCrds();
      await restarted;
    }
    return handle(exchange);
  });
  const options = { env: proxy.env };
  const members = async () => {
    const kinds = await cluster.kubectl(['api-resources', '--verbs=list,delete', '-o', 'name']);
    const args = ['get', kinds.trim().split('\n').join(), '-A', '-l', 'applyset.kubernetes.io/part-of', '-o', 'name'];
    // Controllers copy a Service's labels onto its endpoints, and kubectl 1.30 names some empty lists.
    return (await cluster.kubectl(args)).split('\n').filter((name) => name && !/^endpoint|^\w+list\./.test(name));
  };

  await succeed(cluster, ['apply', input, '--stack', 'monitoring', '--yes'], options);
  expect(restarted).toBeDefined();
  expect(await members()).toHaveLength(131);
  await succeed(cluster, ['plan', input, '--stack', 'monitoring', '--detailed-exitcode'], options);
  await succeed(cluster, ['destroy', '--stack', 'monitoring', '--yes'], options);
  await proxy.close();
  expect(await members()).toEqual([]);
  expect(await contents(cluster, 'default', 'secrets,leases')).toEqual([]);
  expect(Object.keys(counts).sort()).toEqual([...Object.keys(FAULTS), 'none'].sort());
});

test('when the reply to every write is lost once, nothing is done twice or left behind', async () => {
  const namespace = await cluster.namespace('lost');
  const lost = new Set<string>();
  const proxy = await startProxy(cluster, (exchange: Exchange) => {
    const write = [exchange.method, exchange.path, exchange.headers['content-length']].join();
    if (!exchange.writes || lost.has(write)) return exchange.forward();
    lost.add(write);
    return FAULTS['lost reply'](exchange);
  });
  const input = (version: string) =>
    inputOf([
      deployment('web', { container: { args: [version] } }),
      configMap(`only-in-${version}`),
      { ...configMap('frozen', { version }), immutable: true },
      job('seed', { metadata: { name: undefined, generateName: 'seed-' }, container: { args: [version] } }),
      job('brief', { spec: { ttlSecondsAfterFinished: 0, completions: 0 } }),
      job('hook', { metadata: { annotations: { 'kplan.dev/hook': 'pre-apply' } } }),
    ]);
  const run = (...args: string[]) =>
    succeed(cluster, [...args, '--stack', 'lost', '-n', namespace], { env: proxy.env });
  const mark = cluster.auditMark();
  await run('apply', input('1'), '--yes');
  await run('apply', input('2'), '--yes', '--allow-replace');
  await run('plan', input('2'), '--detailed-exitcode');
  await run('destroy', '--yes');
  await proxy.close();
  const jobs = cluster
    .auditSince(mark)
    .filter(({ resource, code, dryRun }) => resource === 'jobs' && code === 201 && !dryRun);
  expect(jobs.map(({ name }) => name?.split('-')[0]).sort()).toEqual(['brief', 'hook', 'hook', 'seed', 'seed']);
  expect(await contents(cluster, namespace)).toEqual([]);
});
