import { afterAll, beforeAll, expect, test } from 'vitest';
import { corpus } from '../support/corpus.js';
import { inOrder } from './support/events.js';
import { ownCluster, until } from './support/harness.js';
import { configMap, objectsIn, server } from './support/objects.js';
import { newStack, type StackOptions, stackIn } from './support/stack.js';

// These register webhooks and APIs that would get in the way of other tests.
let cluster: Awaited<ReturnType<typeof ownCluster>>;
let options: StackOptions;
beforeAll(async () => {
  cluster = await ownCluster();
  options = { cluster, timeout: '90s' };
});
afterAll(() => cluster?.stop());

const LEFTOVERS = 'deployments,jobs,pods,services,secrets,roles';

test.concurrent('ingress-nginx runs its Jobs in their places, once', async (context) => {
  const input = { path: corpus(context, 'stacks', 'ingress-nginx') };
  const stack = stackIn('ingress-nginx', options);
  const { story } = await stack.succeed('apply', input);
  inOrder(story, 'succeeded Job/ingress-nginx-admission-create', 'started Deployment/ingress-nginx-controller');
  inOrder(
    story,
    'written ValidatingWebhookConfiguration/ingress-nginx-admission',
    'started Job/ingress-nginx-admission-patch',
  );
  await until(async () => (await stack.names('jobs')).length === 0);
  await stack.settled(input);
  await stack.destroy();
  expect(await cluster.kubectl(['get', 'namespaces,clusterroles,validatingwebhookconfigurations'])).not.toContain(
    'nginx',
  );
});

test.concurrent("cert-manager's chart runs its check last, and cleans up after it", async (context) => {
  const input = { path: corpus(context, 'stacks', 'cert-manager-helm') };
  const stack = stackIn(await cluster.namespace('cert-manager'), options);
  expect((await stack.succeed('apply', input)).ran.at(-1)).toMatch(/^Job\/.*startupapicheck/);
  expect((await stack.names('jobs,serviceaccounts,roles')).join()).not.toContain('startupapicheck');
  await stack.settled(input);
  await stack.destroy();
  expect(await stack.names(LEFTOVERS)).toEqual([]);
});

test.concurrent('podinfo runs its install and delete hooks, and no test', async (context) => {
  const input = { path: corpus(context, 'stacks', 'podinfo-hooks') };
  const stack = stackIn(await cluster.namespace('podinfo'), options);
  await stack.apply(input);
  await stack.settled(input);
  await stack.destroy();
  const hooks = ['pre-install', 'post-install', 'pre-delete', 'post-delete'].map(
    (hook) => `patch jobs/podinfo-${hook}`,
  );
  expect(stack.accepted().filter((write) => /^patch (jobs|pods)/.test(write))).toEqual(hooks);
  expect(await stack.names(LEFTOVERS)).toEqual([]);
});

test('an APIService goes in after its backend, and out before it', async () => {
  const stack = await newStack('api', options);
  const [api] = objectsIn(stack.fixture('order/api-without-backend'));
  const [service, backend] = server('absent');
  service.spec.ports = [{ port: 9444 }];
  Object.assign(api.spec, { insecureSkipTLSVerify: true, service: { ...api.spec.service, port: 9444 } });
  const name = `APIService/${api.metadata.name}`;
  inOrder(
    (await stack.succeed('apply', [api, service, backend])).story,
    'succeeded Deployment/absent',
    `started ${name}`,
  );
  inOrder((await stack.succeed('destroy')).story, `succeeded ${name}`, 'started Deployment/absent');
});

test('an API with no backend stops only the stacks that have objects in it', async () => {
  const [bystander, user] = [await newStack('bystander', options), await newStack('user', options)];
  await user.apply(user.fixture('order/crd-before-new-field'));
  // An APIService that is not managed automatically takes the group over from the CRD.
  const [api] = objectsIn(user.fixture('order/api-without-backend'));
  const takeOver = { metadata: { labels: { 'kube-aggregator.kubernetes.io/automanaged': null } }, spec: api.spec };
  await cluster.kubectl(['patch', 'apiservice', api.metadata.name, '--type=merge', '-p', JSON.stringify(takeOver)]);
  await until(async () => (await cluster.get('apiservice', api.metadata.name)).status.conditions[0].status === 'False');

  await bystander.apply([configMap('notes', {})]);
  await bystander.settled([configMap('notes', {})]);
  await bystander.destroy();
  expect(await bystander.get('configmap', 'notes')).toBeUndefined();

  expect((await user.tryDestroy('--timeout', '2s')).code).toBe(1);
  expect((await cluster.get('crd', `kettles.${user.ns}.kplan.test`)).metadata.deletionTimestamp).toBeUndefined();
});
