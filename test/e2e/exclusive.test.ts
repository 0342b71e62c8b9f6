import { expect, test } from 'vitest';
import { until } from './support/harness.js';
import { object, service } from './support/objects.js';
import { newStack, refused } from './support/stack.js';
import { serveWebhook } from './support/webhook.js';

const NO_WAIT = { annotations: { 'kplan.dev/wait': 'false' } };
// From the lower band of the range, which the server allocates last.
const exposed = (name, nodePort, spec = {}) =>
  service(name, { type: 'NodePort', ports: [{ port: 80, nodePort }], ...spec });

test.concurrent('a node port, a health check port and a cluster IP pass to other Services in one run', async () => {
  const s = await newStack('ports');
  const balanced = (name, spec = {}) => ({
    ...service(name, { type: 'LoadBalancer', externalTrafficPolicy: 'Local', healthCheckNodePort: 30013, ...spec }),
    metadata: { name, ...NO_WAIT },
  });
  await s.apply([balanced('old'), exposed('giver', 30011), exposed('taker', 30012)]);
  const { clusterIP } = (await s.get('service', 'old')).spec;
  await s.apply([balanced('new', { clusterIP }), exposed('giver', 30014), exposed('taker', 30011)]);
  const specs = Object.fromEntries((await s.list('services')).map(({ metadata, spec }) => [metadata.name, spec]));
  expect(Object.keys(specs)).toEqual(['giver', 'new', 'taker']);
  expect(specs).toMatchObject({
    new: { clusterIP, healthCheckNodePort: 30013 },
    taker: { ports: [{ nodePort: 30011 }] },
  });
  await s.kubectl(['delete', 'services', '--all']);
});

test.concurrent("a replacement may keep the original's node port, and is stopped by another Service's", async () => {
  const s = await newStack('proof');
  await s.kubectl(['create', '-f', '-'], [exposed('theirs', 30021), service('donor')]);
  const { clusterIP } = (await s.get('service', 'donor')).spec;
  await s.kubectl(['delete', 'service', 'donor']);
  await s.apply(exposed('web', 30022));
  const uid = await s.uid('service', 'web');
  const error = refused(await s.tryApply(exposed('web', 30021, { clusterIP }), '--allow-replace'));
  expect(error).toContain(`Service/${s.ns}/theirs holds`);
  expect(await s.uid('service', 'web')).toBe(uid);
  await s.apply(exposed('web', 30022, { clusterIP }), '--allow-replace');
  expect((await s.get('service', 'web')).spec).toMatchObject({ clusterIP, ports: [{ nodePort: 30022 }] });
  await s.kubectl(['delete', 'services', '--all']);
});

test.concurrent('an object that may have only one name is replaced', async (context) => {
  const s = await newStack('single');
  const group = `${s.ns}.test`;
  const spec = {
    type: 'object',
    properties: { litres: { type: 'integer' } },
    'x-kubernetes-validations': [{ rule: 'self == oldSelf' }],
  };
  const openAPIV3Schema = {
    type: 'object',
    properties: { spec },
    'x-kubernetes-validations': [{ rule: "self.metadata.name == 'default'" }],
  };
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `urns.${group}`, {
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Urn', plural: 'urns' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  context.onTestFinished(() => s.kubectl(['delete', 'crd', `urns.${group}`, '--wait=false']));
  const urn = (litres) => object(`${group}/v1`, 'Urn', 'default', { spec: { litres } });
  await s.apply([crd, urn(1)]);
  await s.apply([crd, urn(2)], '--allow-replace');
  expect((await s.get(`urns.${group}`, 'default')).spec).toEqual({ litres: 2 });
});

test.concurrent('an Ingress is renamed although a webhook refuses its host and path twice', async (context) => {
  const s = await newStack('hosts');
  const ingress = (name) => {
    const paths = [{ path: '/', pathType: 'Prefix', backend: { service: { name: 'web', port: { number: 80 } } } }];
    const rules = [{ host: `${s.ns}.test`, http: { paths } }];
    return object('networking.k8s.io/v1', 'Ingress', name, { spec: { rules } }, NO_WAIT);
  };
  await s.apply(ingress('old'));
  await s.kubectl(['create', '-f', '-'], service('gate', { ports: [{ port: 9443 }] }));
  let holder: string | undefined = 'old';
  const webhook = await serveWebhook(await s.get('service', 'gate'), ({ operation, name, object: wanted }) => {
    if (operation === 'DELETE') holder = undefined;
    const isTaken = holder && holder !== name && wanted.spec.rules[0].host === `${s.ns}.test`;
    return isTaken ? `host and path are already defined in ingress ${holder}` : undefined;
  });
  const hook = {
    name: 'unique.kplan.test',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { caBundle: webhook.caBundle, service: { namespace: s.ns, name: 'gate', port: 9443 } },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': s.ns } },
    rules: [{ apiGroups: ['networking.k8s.io'], apiVersions: ['v1'], resources: ['ingresses'], operations: ['*'] }],
  };
  const kind = 'ValidatingWebhookConfiguration';
  await s.kubectl(['create', '-f', '-'], object('admissionregistration.k8s.io/v1', kind, s.ns, { webhooks: [hook] }));
  context.onTestFinished(() => s.kubectl(['delete', kind, s.ns]).finally(webhook.close));
  const tryCreate = () => s.kubectl(['create', '--dry-run=server', '-f', '-'], ingress('new')).catch(String);
  await until(async () => (await tryCreate()).includes('already defined'));

  await s.apply(ingress('new'));
  expect(await s.names('ingresses')).toEqual(['new']);
});
