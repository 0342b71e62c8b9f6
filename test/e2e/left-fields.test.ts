import { describe, expect, test } from 'vitest';
import { until } from './support/harness.js';
import { claim, job, kettleCrd, object, secret } from './support/objects.js';
import { actions, newStack, succeeded } from './support/stack.js';

const patch = (s, target, manager, fields) =>
  s.kubectl(['patch', target, `--field-manager=${manager}`, '--type=merge', '-p', JSON.stringify(fields)]);
const round = (n) => ({ labels: { round: String(n) } });

describe.concurrent("a controller's writes outlast edits to the rest of the object:", () => {
  test('a filled placeholder, and defaults in an atomic list', async () => {
    const s = await newStack('defaults');
    const group = `${s.ns}.kplan.test`;
    const input = (n, pools) => [
      kettleCrd(group),
      secret('cert', { key: '' }, round(n)),
      object(`${group}/v1`, 'Kettle', 'one', { spec: { pools } }, round(n)),
    ];
    const kettle = `kettles.${group}`;
    await s.apply(input(1, [{ cidr: 'a', id: '', nat: true }]));
    await patch(s, 'secret/cert', 'rotator', { data: { key: 'YQ==' } });
    await patch(s, `${kettle}/one`, 'operator', { spec: { pools: [{ cidr: 'a', id: 'x', nat: true, size: 26 }] } });
    const pools = [{ cidr: 'b' }, { cidr: 'a', id: '' }];
    await s.apply(input(2, pools));
    // The list is now kplan's alone.
    await s.apply(input(3, pools));
    expect((await s.get(kettle, 'one')).spec.pools).toEqual([{ cidr: 'b' }, { cidr: 'a', id: 'x', size: 26 }]);
    expect((await s.get('secret', 'cert')).data.key).toBe('YQ==');
    await s.settled(input(3, pools));
    await s.kubectl(['delete', 'crd', kettle, '--wait=false']);
  });

  test('the admission of a Job by a queue', async () => {
    const s = await newStack('queue');
    const [nodeSelector, tolerations] = [{ disk: 'fast' }, [{ key: 'own', operator: 'Exists' }]];
    const input = (n) =>
      job('train', { metadata: round(n), spec: { suspend: true }, pod: { nodeSelector, tolerations } });
    await s.apply(input(1));
    const placed = {
      nodeSelector: { ...nodeSelector, flavor: 'spot' },
      tolerations: [...tolerations, { key: 'spot', operator: 'Exists' }],
    };
    await patch(s, 'job/train', 'kueue', { spec: { suspend: false, template: { spec: placed } } });
    const uid = await s.uid('job', 'train');
    for (const n of [2, 3]) await s.apply(input(n), '--no-wait');
    expect(await s.get('job', 'train')).toMatchObject({
      metadata: { uid, ...round(3) },
      spec: { suspend: false, template: { spec: placed } },
    });
  });

  test("a claim's growth, after a rollback too, and its binding", async () => {
    const s = await newStack('grown');
    const parts = { provisioner: 'sandbox.kplan.dev/simulated', allowVolumeExpansion: true };
    const volume = object('v1', 'PersistentVolume', s.ns, {
      spec: {
        storageClassName: s.ns,
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        hostPath: { path: '/a' },
      },
    });
    await s.kubectl(['apply', '-f', '-'], [object('storage.k8s.io/v1', 'StorageClass', s.ns, parts), volume]);
    const input = (n, storage, volumeName?) =>
      claim('data', round(n), { storageClassName: s.ns, volumeName, resources: { requests: { storage } } });
    await s.apply(input(1, '1Gi', s.ns));
    await until(async () => (await s.get('pvc', 'data')).status.phase === 'Bound');
    await s.apply(input(1, '2Gi'), '--no-wait');
    succeeded(await s.kplan(['rollback', '1', '--stack', 'test', '--yes', '--no-wait']));
    const plan = await s.plan(input(2, '1Gi'));
    expect(actions(plan)).toEqual({ 'PersistentVolumeClaim/data': 'update' });
    expect(plan.warnings.map(({ code }) => code)).toEqual(['claim-grown']);
    expect((await s.get('pvc', 'data')).spec).toMatchObject({
      volumeName: s.ns,
      resources: { requests: { storage: '2Gi' } },
    });
    await s.kubectl(['delete', 'pvc/data', `pv/${s.ns}`, `storageclass/${s.ns}`, '--wait=false']);
  });
});
