import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { corpus } from '../support/corpus.js';
import { ownCluster, until } from './support/harness.js';
import { kettleCrd, yaml } from './support/objects.js';
import { actions, succeeded, writesSince } from './support/stack.js';

let cluster: Awaited<ReturnType<typeof ownCluster>>;
beforeAll(async () => {
  cluster = await ownCluster();
});
afterAll(() => cluster?.stop());

/** Every object in the cluster, but for those that come and go by themselves. */
async function inventory() {
  const kinds = (await cluster.kubectl(['api-resources', '--verbs=list,delete', '-o', 'name'])).trim().split('\n');
  const lasting = kinds.filter((kind) => !/^events/.test(kind));
  const names = await cluster.kubectl(['get', lasting.join(), '--all-namespaces', '-o', 'name']);
  return names.split('\n').sort();
}

let empty: Promise<string[]> | undefined;

test.for([
  { name: 'kube-prometheus', objects: 131, flags: [] },
  { name: 'argo-cd', objects: 60, flags: ['-n', 'argocd', '--create-namespace'] },
  { name: 'cert-manager', objects: 51, flags: [], kept: 6 },
  { name: 'metrics-server', objects: 9, flags: [] },
  { name: 'online-boutique', objects: 35, flags: [] },
  { name: 'voting-app', objects: 9, flags: [] },
])(
  '$name installs in one run, settles, and leaves nothing behind',
  { timeout: 900_000 },
  async ({ name, objects, flags, kept = 0 }, context) => {
    const input = [corpus(context, 'stacks', name), '--stack', name, ...flags];
    empty ??= until(() => cluster.get('configmap', 'kube-root-ca.crt', 'kube-system')).then(inventory);
    const before = await empty;

    const mark = cluster.auditMark();
    const plan = JSON.parse(succeeded(await cluster.kplan(['plan', ...input, '-o', 'json'])).stdout);
    expect(plan.summary).toMatchObject({ create: objects, update: 0, replace: 0, delete: 0, unchanged: 0 });
    expect(cluster.auditSince(mark).some(({ dryRun }) => dryRun)).toBe(true);
    expect(writesSince(cluster, mark)).toEqual([]);

    succeeded(await cluster.kplan(['apply', ...input, '--yes']));
    const workloads = JSON.parse(await cluster.kubectl(['get', 'deployments,statefulsets', '-A', '-o', 'json'])).items;
    expect(workloads.length).toBeGreaterThan(0);
    expect(workloads.filter(({ spec, status }) => status.readyReplicas !== spec.replicas)).toEqual([]);

    const second = await cluster.kplan(['plan', ...input, '-o', 'json', '--detailed-exitcode']);
    expect(actions(JSON.parse(second.stdout))).toEqual({});
    succeeded(second);

    succeeded(await cluster.kplan(['destroy', '--stack', name, ...flags.slice(0, 2), '--yes']));
    if (kept > 0) {
      // These CRDs ask to be kept, by helm.sh/resource-policy.
      const crds = (await cluster.kubectl(['get', 'crds', '-o', 'name'])).trim().split('\n');
      expect(crds).toHaveLength(kept);
      await cluster.kubectl(['delete', ...crds]);
    }
    // What the controllers made for the stack's objects goes a moment after them.
    await expect
      .poll(async () => (await inventory()).filter((one) => !before.includes(one)), { timeout: 30_000 })
      .toEqual([]);
    expect(await inventory()).toEqual(before);
  },
);

test('Calico, recorded with the guessed scopes of the CRDs that its operator makes, has an empty plan', async (context) => {
  const input = [corpus(context, 'installs', 'tigera', 'manifests'), '--stack', 'calico'];
  const crds = ['Installation', 'APIServer', 'Goldmane', 'Whisker'].map((kind) => {
    const { spec, ...crd } = kettleCrd('operator.tigera.io');
    const names = { kind, plural: `${kind.toLowerCase()}s` };
    return { ...crd, metadata: { name: `${names.plural}.${spec.group}` }, spec: { ...spec, scope: 'Cluster', names } };
  });
  const run = cluster.start(['apply', ...input, '--yes']);
  await until(() => cluster.get('deployment', 'tigera-operator', 'tigera-operator'));
  await cluster.kubectl(['create', '-f', '-'], { input: `---\n${yaml(crds)}` });
  succeeded(await run.done);

  const { data } = await cluster.get('secret', 'kplan.calico', 'default');
  const record = JSON.parse(gunzipSync(Buffer.from(data.record, 'base64')).toString());
  const entries = record.entries.map(({ guessedId, ...entry }) => ({ ...entry, id: guessedId ?? entry.id }));
  expect(entries.map(({ id }) => id)).toContain('Installation.operator.tigera.io/default/default');
  const patch = { data: { record: gzipSync(JSON.stringify({ ...record, entries })).toString('base64') } };
  await cluster.kubectl(['patch', 'secret', 'kplan.calico', '-p', JSON.stringify(patch)]);
  succeeded(await cluster.kplan(['plan', ...input, '--detailed-exitcode']));
});
