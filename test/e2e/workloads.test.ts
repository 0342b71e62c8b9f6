import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from './support/harness.js';
import { configMap, deployment, object, statefulSet } from './support/objects.js';
import { newStack, refused, succeeded } from './support/stack.js';

test.concurrent('a saved plan grows the claims whose class allows it, around the running pod', async (context) => {
  const s = await newStack('grow');
  const elastic = { provisioner: 'sandbox.kplan.dev/simulated', allowVolumeExpansion: true };
  await s.kubectl(['create', '-f', '-'], object('storage.k8s.io/v1', 'StorageClass', s.ns, elastic));
  context.onTestFinished(() => s.kubectl(['delete', 'storageclass', s.ns]));
  const template = (name, storage, storageClassName?) => ({
    metadata: { name },
    spec: { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage } } },
  });
  const db = (size) =>
    statefulSet('db', { spec: { volumeClaimTemplates: [template('data', size, s.ns), template('logs', size)] } });
  await s.apply(db('1Mi'));
  const pods = await s.podUids();

  const { all } = succeeded(await s.run('plan', db('2Mi'), '--allow-replace', '--out', 'saved'));
  expect(all).toMatch(/logs-db-0 +stays at 1Mi: StorageClass standard does not allow expansion/);
  expect(JSON.parse(readFileSync(join(s.cwd, 'saved'), 'utf8')).formatVersion).toBe(2);
  succeeded(await s.kplan(['apply', '--plan', 'saved', '--yes']));
  const claims = await s.list('persistentvolumeclaims');
  expect(claims.map(({ spec }) => spec.resources.requests.storage)).toEqual(['2Mi', '1Mi']);
  expect(claims[0].metadata.labels).toEqual({ app: 'db' });
  expect(await s.podUids()).toEqual(pods);
  await s.settled(db('2Mi'));
});

test.concurrent('a fix gets past a pod that was never ready', async () => {
  const s = await newStack('stuck');
  await s.apply(statefulSet('db', { image: 'sandbox/missing:1' }), '--no-wait');
  await until(async () => (await s.get('pod', 'db-0'))?.status.startTime);
  await s.apply(statefulSet('db'));
  const { spec, status } = await s.get('pod', 'db-0');
  expect([spec.containers[0].image, status.phase]).toEqual(['kplan.test/idle:1', 'Running']);
});

test.concurrent('nothing follows a Deployment that was paused by hand, until the pause is reverted', async () => {
  const s = await newStack('paused');
  await s.apply([deployment('web'), configMap('spare')]);
  await s.kubectl(['rollout', 'pause', 'deployment/web']);
  const next = deployment('web', { image: 'kplan.test/idle:2' });
  expect(refused(await s.tryApply(next))).toContain('is not rolled out');
  expect(refused(await s.tryApply(next))).toContain('kubectl rollout resume deployment/web');
  expect(await s.stands('configmap', 'spare')).toBe(true);
  await s.apply(next, '--revert-edits');
  expect(await s.stands('configmap', 'spare')).toBe(false);
});
