import { expect, test } from 'vitest';
import type { StackRecord } from '../../src/model/record.js';
import { sharedCluster } from './support/harness.js';
import { configMap, deployment, job } from './support/objects.js';
import { type Exchange, startProxy } from './support/proxy.js';
import { seeded } from './support/seeded.js';
import { unique } from './support/stack.js';
import { contents, inputOf, recordOf, succeed } from './support/survival.js';

const POINTS = Number(process.env.KPLAN_KILL_POINTS ?? 4);
const SEED = Number(process.env.KPLAN_KILL_SEED ?? 1);
/** About how many writes each operation makes. A point past the last one falls on the last. */
const WRITES = { install: 23, prune: 18, replace: 24, destroy: 19 };
type Operation = keyof typeof WRITES;
const KINDS = 'configmaps,secrets,leases,jobs,pods,deployments,replicasets,services';

interface Point {
  readonly operation: Operation;
  readonly write: number;
  readonly side: 'before' | 'after';
  /** Whether the record's Namespace is part of the stack. */
  readonly home: 'its own' | 'a given';
  readonly next: 'apply' | 'destroy';
}

/** The operations take turns, and no write is hit twice from one side until all have been. */
function points(): Point[] {
  const random = seeded(SEED);
  const decks = Object.entries(WRITES).map(([operation, writes]) =>
    Array.from({ length: 2 * writes }, (_, at) => ({ at, rank: random() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ at }) => ({ operation, write: 1 + (at >> 1), side: at % 2 ? 'after' : 'before' })),
  );
  return Array.from({ length: POINTS }, (_, index) => {
    const [deck, round] = [decks[index % 4], Math.floor(index / 4)];
    const home = (index + round) % 3 === 0 ? 'its own' : 'a given';
    return { ...deck[round % deck.length], home, next: random() < 0.3 ? 'destroy' : 'apply' } as Point;
  });
}

function manifests(name: string, { home }: Point, change?: Operation): object[] {
  const hook = (phase: string) => job(phase, { metadata: { annotations: { 'kplan.dev/hook': phase } } });
  const version = change === 'replace' ? '2' : '1';
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name } };
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } };
  const web = deployment('web', { container: { envFrom: [{ configMapRef: { name: 'settings' } }] } });
  return [
    ...(home === 'its own' ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }] : []),
    ...(change === 'prune' ? [configMap('added')] : [role, service, web, configMap('settings')]),
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { password: `secret-${version}` } },
    { ...configMap('frozen', { version }), immutable: true },
    job('migrate', { container: { args: [version] } }),
    job('seed', { metadata: { name: undefined, generateName: 'seed-' }, container: { args: [version] } }),
    job('brief', { spec: { ttlSecondsAfterFinished: 0 } }),
    ...['pre-apply', 'post-apply', 'pre-destroy'].map(hook),
  ];
}

const jobName = (text: string) => /(migrate|seed|brief|pre-apply|post-apply|pre-destroy)[^/]*$/.exec(text)?.[1];

/** The Jobs whose success, with the input of the killed run, the record has. */
function recordedJobs({ operation }: Point, before: StackRecord | undefined, after: StackRecord | undefined) {
  const outdated = (id: string, hash: string) =>
    operation === 'replace' && /migrate|seed/.test(id) && before?.entries.some((old) => old.succeeded === hash);
  const jobs = (after?.entries ?? [])
    .filter(({ id, succeeded }) => succeeded && !outdated(id, succeeded) && /migrate|seed|brief/.test(id))
    .map(({ id }) => id);
  const current = operation === 'destroy' || after?.hooks?.input !== before?.hooks?.input;
  return [...jobs, ...((current && after?.hooks?.done) || [])].map(jobName);
}

async function killAt(point: Point, args: readonly string[]) {
  const cluster = sharedCluster();
  let writes = 0;
  const proxy = await startProxy(cluster, async ({ method, path, forward, send, reset, ...exchange }: Exchange) => {
    // Renewals of the lock come by the clock, so counting them would move the points.
    if (!exchange.writes || (method === 'PUT' && path.includes('/leases/'))) return forward();
    const last =
      method === 'DELETE' && path.includes('/leases/') && !(point.operation === 'destroy' && point.home === 'its own');
    const veryLast = last || (method === 'DELETE' && /^\/api\/v1\/namespaces\/[^/]+$/.test(path));
    if (++writes < point.write && !veryLast) return forward();
    if (point.side === 'after') (await send()).resume();
    run.child.kill('SIGKILL');
    await run.done;
    reset();
  });
  const run = cluster.start(args, { env: proxy.env });
  const { signal, all } = await run.done;
  await proxy.close();
  expect(signal, all).toBe('SIGKILL');
}

test.concurrent.for(points())(
  'survives a kill in $operation, $side write $write, in $home namespace, followed by $next',
  { timeout: 600_000 },
  async (point) => {
    const cluster = sharedCluster();
    const name = unique('kill');
    const stack = ['--stack', name, '-n', name];
    const input = inputOf(manifests(name, point, point.operation));
    const apply = (path: string) => ['apply', path, ...stack, '--yes', '--allow-replace', '--timeout', '2m'];
    const destroy = ['destroy', ...stack, '--yes', '--timeout', '2m'];
    const destroyAll = async () => {
      await succeed(cluster, destroy);
      expect(await cluster.get('clusterrole', name)).toBeUndefined();
      if (point.home === 'its own') expect(await cluster.get('namespace', name)).toBeUndefined();
      else expect(await contents(cluster, name, KINDS)).toEqual([]);
    };
    if (point.home === 'a given') await cluster.namespace(name);
    const installed = point.operation !== 'install';
    if (installed) await succeed(cluster, apply(inputOf(manifests(name, point))));
    const before = installed ? await recordOf(cluster, name, name) : undefined;

    await killAt(point, point.operation === 'destroy' ? destroy : apply(input));

    const doomed = point.home === 'its own' && (await cluster.get('namespace', name))?.status.phase !== 'Active';
    const recorded = doomed ? [] : recordedJobs(point, before, await recordOf(cluster, name, name));
    await succeed(cluster, ['unlock', ...stack]);
    const mark = cluster.auditMark();
    await (point.next === 'destroy' ? destroyAll() : succeed(cluster, apply(input)));
    const ran = cluster
      .auditSince(mark)
      .filter((one) => one.namespace === name && one.resource === 'jobs' && one.code === 201 && !one.dryRun)
      .map((one) => jobName(one.name ?? ''));
    expect(ran.filter((one) => recorded.includes(one))).toEqual([]);

    if (point.next === 'destroy') await succeed(cluster, apply(input));
    await succeed(cluster, ['plan', input, ...stack, '--detailed-exitcode']);
    const present = await contents(cluster, name, 'configmaps,deployments,jobs');
    const wanted = point.operation === 'prune' ? ['configmap/added'] : ['configmap/settings', 'deployment.apps/web'];
    expect(present.filter((one) => !one.startsWith('job')).sort()).toEqual(['configmap/frozen', ...wanted].sort());
    expect(present.filter((one) => one.includes('seed-')).length).toBeLessThanOrEqual(1);
    await destroyAll();
  },
);
