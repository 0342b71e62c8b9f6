import { describe, expect, test } from 'vitest';
import { sharedCluster, until } from './support/harness.js';
import { configMap, job } from './support/objects.js';
import { type Exchange, startProxy } from './support/proxy.js';
import { unique } from './support/stack.js';
import { contents, inputOf, recordOf, succeed } from './support/survival.js';

const cluster = sharedCluster();

async function lockedStack() {
  const name = await cluster.namespace(unique('lock'));
  return { name, stack: ['--stack', name, '-n', name] };
}

/** An apply that is waiting for a Job that takes an hour. `last` comes after that Job. */
async function slowRun(env?: Record<string, string>) {
  const { name, stack } = await lockedStack();
  const last = {
    ...configMap('last'),
    metadata: { name: 'last', annotations: { 'kplan.dev/depends-on': 'Job/slow' } },
  };
  const input = inputOf([configMap('first'), job('slow', { script: { 'start-ms': '3600000' } }), last]);
  const run = cluster.start(['apply', input, ...stack, '--yes'], { env });
  await until(async () => (await cluster.get('job', 'slow', name)) && cluster.get('configmap', 'first', name));
  return { name, stack, input, run };
}

describe.concurrent('an interrupted run', () => {
  test('expires by itself after SIGKILL, and the next run waits for that', async () => {
    const { name, stack, run } = await slowRun();
    run.child.kill('SIGKILL');
    await run.done;
    const { spec } = await cluster.get('lease', `kplan.${name}`, name);
    expect(spec.leaseDurationSeconds).toBeLessThanOrEqual(30);
    const mark = cluster.auditMark();
    await succeed(cluster, ['destroy', ...stack, '--yes']);
    const firstDelete = cluster.auditSince(mark).find((one) => one.namespace === name && one.verb === 'delete');
    expect(firstDelete?.at).toBeGreaterThan(Date.parse(spec.renewTime) + (spec.leaseDurationSeconds - 3) * 1000);
    expect(await contents(cluster, name)).toEqual([]);
  });

  test('writes nothing while it cannot renew its lock, and goes on if nobody has taken it', async () => {
    let cut = true;
    const proxy = await startProxy(
      cluster,
      ({ method, path, forward }) => (cut && method === 'PUT' && path.includes('/leases/')) || forward(),
    );
    const { name, run } = await slowRun(proxy.env);
    const { spec } = await cluster.get('lease', `kplan.${name}`, name);
    await until(() => Date.now() > Date.parse(spec.renewTime) + spec.leaseDurationSeconds * 1000);
    const finish = ['patch', 'pods', '-n', name, '--subresource=status', '-p', '{"status":{"phase":"Succeeded"}}'];
    const pod = await until(async () => (await contents(cluster, name, 'pods'))[0]);
    const record = await recordOf(cluster, name, name);
    await cluster.kubectl([...finish, pod.replace('pod/', '')]);
    await until(async () => (await cluster.get('job', 'slow', name)).status.completionTime);
    expect(await recordOf(cluster, name, name)).toEqual(record);
    expect(await contents(cluster, name, 'configmaps')).toEqual(['configmap/first']);
    cut = false;
    expect((await run.done).code, run.output()).toBe(0);
    expect(await contents(cluster, name, 'configmaps,leases')).toEqual(['configmap/first', 'configmap/last']);
    await proxy.close();
  });

  test('sends nothing more when it is resumed after its lock has expired, though nobody has taken it', async ({
    onTestFinished,
  }) => {
    const { name, stack } = await lockedStack();
    const maps = Array.from({ length: 5 }, (_, index) => configMap(`old-${index}`));
    await succeed(cluster, ['apply', inputOf(maps), ...stack, '--yes']);
    let stopped = false;
    const proxy = await startProxy(cluster, async ({ method, forward }) => {
      // The reply then waits for the process, and the next delete is the first thing that it has to do.
      if (method === 'DELETE' && !stopped) stopped = run.child.kill('SIGSTOP');
      await forward();
    });
    const run = cluster.start(['destroy', ...stack, '--yes', '--concurrency', '1'], { env: proxy.env });
    onTestFinished(() => void run.child.kill('SIGKILL'));
    await until(() => stopped);
    const expiresAt = Date.now() + 24_000;
    await until(() => Date.now() > expiresAt);
    const mark = cluster.auditMark();
    run.child.kill('SIGCONT');
    expect(await run.done).toMatchObject({ code: 1, all: expect.stringContaining('while this process was stopped') });
    await proxy.close();
    const sent = cluster.auditSince(mark).filter((one) => one.namespace === name && one.userAgent === 'kplan');
    expect(sent.filter(({ verb }) => !['get', 'list', 'watch'].includes(verb))).toEqual([]);
    expect(await contents(cluster, name, 'configmaps')).toHaveLength(4);
  });

  test('ends at its timeout when a write gets no answer, and the object stays tracked', async () => {
    const { name, stack } = await lockedStack();
    const proxy = await startProxy(cluster, ({ writes, path, send, forward }) =>
      writes && path.endsWith('/configmaps/a') ? send() : forward(),
    );
    const args = ['apply', inputOf([configMap('a')]), ...stack, '--yes', '--timeout', '1s'];
    expect(await cluster.kplan(args, { env: proxy.env })).toMatchObject({
      code: 1,
      all: expect.stringContaining('timed out'),
    });
    await proxy.close();
    expect(await contents(cluster, name, 'configmaps,leases')).toEqual(['configmap/a']);
    await succeed(cluster, ['destroy', ...stack, '--yes']);
    expect(await contents(cluster, name)).toEqual([]);
  });

  test.for(['/leases', '/secrets', '/configmaps/a'])(
    'ends on SIGTERM when all stalls from a write to %s',
    async (at) => {
      const { stack } = await lockedStack();
      let stalled = false;
      const proxy = await startProxy(cluster, ({ writes, path, forward }) => {
        stalled ||= writes && path.endsWith(at);
        return stalled || forward();
      });
      const run = cluster.start(['apply', inputOf([configMap('a')]), ...stack, '--yes'], { env: proxy.env });
      await until(() => stalled);
      run.child.kill('SIGTERM');
      // A request that waited for the server would take 70 s.
      expect(await until(() => run.child.exitCode)).toBe(130);
      await proxy.close();
    },
  );

  test('as a watcher, ends on SIGTERM when its last look at the lock gets no answer', async ({ onTestFinished }) => {
    const { name, stack } = await lockedStack();
    let [planned, stalled] = [false, false];
    const proxy = await startProxy(cluster, ({ path, query, forward }) => {
      planned ||= query.has('dryRun') && path.endsWith('/configmaps/a');
      const stalls = planned && path.endsWith(`/leases/kplan.${name}`);
      stalled ||= stalls;
      return stalls || forward();
    });
    const run = cluster.start(['watch', inputOf([configMap('a')]), ...stack, '--heal', '--yes'], { env: proxy.env });
    onTestFinished(() => void run.child.kill('SIGKILL'));
    await until(() => stalled);
    run.child.kill('SIGTERM');
    await until(() => run.child.exitCode === 0);
    await proxy.close();
    expect(await contents(cluster, name, 'configmaps,leases')).toEqual([]);
  });

  test.for(['SIGINT', 'SIGTERM'] as const)('releases the lock on %s, and its objects stay tracked', async (signal) => {
    const { name, stack, run } = await slowRun();
    run.child.kill(signal);
    expect((await run.done).code).toBe(130);
    expect(await cluster.get('lease', `kplan.${name}`, name)).toBeUndefined();
    expect((await recordOf(cluster, name, name))?.revisions.map(({ outcome }) => outcome)).toEqual(['cancelled']);
    await succeed(cluster, ['apply', inputOf([configMap('other')]), ...stack, '--yes']);
    expect(await contents(cluster, name, 'configmaps,jobs,pods')).toEqual(['configmap/other']);
  });
});

describe.concurrent('two runs', () => {
  test('the second is refused and told who holds the lock, and after `unlock` the first stops', async () => {
    const { name, stack, input, run } = await slowRun();
    const holder = new RegExp(`by \\S+ \\(pid ${run.child.pid}\\)`);
    const refusals = [['apply', input], ['destroy']].map((args) => cluster.kplan([...args, ...stack, '--yes']));
    for (const refused of await Promise.all(refusals))
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(holder) });
    await succeed(cluster, ['plan', input, ...stack]);

    const record = await recordOf(cluster, name, name);
    expect((await succeed(cluster, ['unlock', ...stack])).stdout).toMatch(holder);
    expect(await run.done).toMatchObject({ code: 1, all: expect.stringContaining('lost the lock') });
    expect(await contents(cluster, name, 'configmaps,leases')).toEqual(['configmap/first']);
    expect(await recordOf(cluster, name, name)).toEqual(record);
  });

  test('of two that reach for the lock at the same moment, one alone writes', async () => {
    const { name, stack } = await lockedStack();
    let arrived = 0;
    const proxy = await startProxy(cluster, async ({ method, path, forward }) => {
      if (method === 'POST' && path.endsWith('/leases') && ++arrived === 1) await until(() => arrived > 1, 200_000);
      await forward();
    });
    const apply = (own: string) =>
      cluster.kplan(['apply', inputOf([configMap(own)]), ...stack, '--yes'], { env: proxy.env });
    const results = await Promise.all(['a', 'b'].map(apply));
    await proxy.close();
    expect(results.map(({ code }) => code).sort()).toEqual([0, 1]);
    expect(results.find(({ code }) => code)?.all).toMatch(/is locked by|another run/);
    expect(await contents(cluster, name, 'configmaps,leases')).toEqual([`configmap/${results[0].code ? 'b' : 'a'}`]);
  });

  test('with --lock-timeout the second waits its turn', async () => {
    const { name, stack, run } = await slowRun();
    const second = cluster.start(['destroy', ...stack, '--yes', '--lock-timeout', '3m']);
    await second.waitFor(/waiting for the lock/);
    run.child.kill('SIGINT');
    expect((await second.done).code, second.output()).toBe(0);
    expect(await contents(cluster, name)).toEqual([]);
  });
});

const MOMENTS = {
  'after the plan': ({ writes }: Exchange) => writes,
  'as its delete is on the way': ({ method, path }: Exchange) => method === 'DELETE' && path.includes('/configmaps/'),
};

test.concurrent.for([
  ['prune', 'after the plan'],
  ['destroy', 'as its delete is on the way'],
] as const)('a %s spares an object that is handed over or recreated %s', async ([operation, moment]) => {
  const { name, stack } = await lockedStack();
  await succeed(cluster, [
    'apply',
    inputOf(['handed', 'recreated', 'ours'].map((one) => configMap(one))),
    ...stack,
    '--yes',
  ]);
  const meddle = async () => {
    // A restored backup has the stack's marks and all; only its UID differs.
    const { metadata, ...copy } = await cluster.get('configmap', 'recreated', name);
    const input = JSON.stringify({ ...copy, metadata: { ...metadata, uid: undefined, resourceVersion: undefined } });
    await cluster.kubectl(['replace', '--force', '-f', '-'], { input });
    await succeed(cluster, [
      'apply',
      inputOf([configMap('handed')]),
      '--stack',
      'heir',
      '-n',
      name,
      '--adopt',
      '--yes',
    ]);
  };
  let meddled: Promise<void> | undefined;
  const proxy = await startProxy(cluster, async (exchange) => {
    if (MOMENTS[moment](exchange)) {
      meddled ??= meddle();
      await meddled;
    }
    await exchange.forward();
  });
  const args = operation === 'prune' ? ['apply', inputOf([job('stays')])] : ['destroy'];
  const { all, code } = await cluster.kplan([...args, ...stack, '--yes'], { env: proxy.env });
  await Promise.all([meddled, proxy.close()]);
  expect(all).toContain('now belongs to stack heir');
  expect(all).toContain('new UID');
  expect(code, all).toBe(operation === 'prune' ? 0 : 1);
  // The copy stays in the record, so no destroy succeeds until it is adopted or forgotten.
  expect((await cluster.kplan(['destroy', ...stack, '--yes'])).code).toBe(1);
  expect(await contents(cluster, name, 'configmaps')).toEqual(['configmap/handed', 'configmap/recreated']);
});
