import { afterAll, beforeAll, expect, test } from 'vitest';
import { corpus } from '../support/corpus.js';
import { ownCluster, until } from './support/harness.js';
import { configMap, fixture, inOrder, newStack, server, stackIn } from './support/stacks.js';

// These register webhooks and APIs that would get in the way of other tests.
let cluster: Awaited<ReturnType<typeof ownCluster>>;
beforeAll(async () => {
  cluster = await ownCluster();
});
afterAll(() => cluster?.stop());

const LEFTOVERS = 'deployments,jobs,pods,services,secrets,roles';

test.concurrent('ingress-nginx runs its Jobs in their places, once', async (context) => {
  const input = corpus(context, 'stacks', 'ingress-nginx');
  const stack = stackIn(cluster, 'ingress-nginx');
  const { story } = await stack.apply(input);
  inOrder(story, 'succeeded Job/ingress-nginx-admission-create', 'started Deployment/ingress-nginx-controller');
  inOrder(
    story,
    'written ValidatingWebhookConfiguration/ingress-nginx-admission',
    'started Job/ingress-nginx-admission-patch',
  );
  await until(async () => (await stack.names('jobs')).length === 0);
  expect((await stack.plan(input)).changes).toEqual([]);
  await stack.destroy();
  expect(await cluster.kubectl(['get', 'namespaces,clusterroles,validatingwebhookconfigurations'])).not.toContain(
    'nginx',
  );
});

test.concurrent("cert-manager's chart runs its check last, and cleans up after it", async (context) => {
  const input = corpus(context, 'stacks', 'cert-manager-helm');
  const stack = stackIn(cluster, await cluster.namespace('cert-manager'));
  expect((await stack.apply(input)).ran.at(-1)).toMatch(/^Job\/.*startupapicheck/);
  expect((await stack.names('jobs,serviceaccounts,roles')).join()).not.toContain('startupapicheck');
  expect((await stack.plan(input)).changes).toEqual([]);
  await stack.destroy();
  expect(await stack.names(LEFTOVERS)).toEqual([]);
});

test.concurrent('podinfo runs its install and delete hooks, and no test', async (context) => {
  const input = corpus(context, 'stacks', 'podinfo-hooks');
  const stack = stackIn(cluster, await cluster.namespace('podinfo'));
  await stack.apply(input);
  expect((await stack.plan(input)).changes).toEqual([]);
  await stack.destroy();
  const hooks = ['pre-install', 'post-install', 'pre-delete', 'post-delete'].map(
    (hook) => `patch jobs/podinfo-${hook}`,
  );
  expect(stack.writes().filter((write) => /^patch (jobs|pods)/.test(write))).toEqual(hooks);
  expect(await stack.names(LEFTOVERS)).toEqual([]);
});

test('an APIService goes in after its backend, and out before it', async () => {
  const stack = await newStack(cluster, 'api');
  const [api] = fixture('api-without-backend', stack.namespace);
  const [service, backend] = server('absent');
  service.spec.ports = [{ port: 9444 }];
  Object.assign(api.spec, { insecureSkipTLSVerify: true, service: { ...api.spec.service, port: 9444 } });
  const name = `APIService/${api.metadata.name}`;
  inOrder((await stack.apply([api, service, backend])).story, 'succeeded Deployment/absent', `started ${name}`);
  inOrder((await stack.destroy()).story, `succeeded ${name}`, 'started Deployment/absent');
});

test('an API with no backend stops only the stacks that have objects in it', async () => {
  const [bystander, user] = [await newStack(cluster, 'bystander'), await newStack(cluster, 'user')];
  await user.apply(fixture('crd-before-new-field', user.namespace));
  // An APIService that is not managed automatically takes the group over from the CRD.
  const [api] = fixture('api-without-backend', user.namespace);
  const takeOver = { metadata: { labels: { 'kube-aggregator.kubernetes.io/automanaged': null } }, spec: api.spec };
  await cluster.kubectl(['patch', 'apiservice', api.metadata.name, '--type=merge', '-p', JSON.stringify(takeOver)]);
  await until(async () => (await cluster.get('apiservice', api.metadata.name)).status.conditions[0].status === 'False');

  await bystander.apply([configMap('notes')]);
  expect((await bystander.plan([configMap('notes')])).changes).toEqual([]);
  await bystander.destroy();
  expect(await bystander.get('configmap', 'notes')).toBeUndefined();

  expect((await user.text('destroy', undefined, '--timeout', '2s')).code).toBe(1);
  expect((await cluster.get('crd', `kettles.${user.namespace}.kplan.test`)).metadata.deletionTimestamp).toBeUndefined();
});
