import { expect, test } from 'vitest';
import { inferGraph } from '../../src/infer/index.js';
import { whyJson } from '../../src/ui/graph/why.js';
import { edgeTerms } from '../../src/ui/graph/wording.js';
import { kettleCrd, load, mounts, object, rights, server, short, workload, yamlOf } from './support.js';

const text = yamlOf([
  object('Namespace/shop'),
  server('shop/db'),
  server('cache'),
  server('queue'),
  object('Secret/key'),
  object('Secret/login', { stringData: { other: 'x', url: 'redis://cache:5432' } }),
  workload('Deployment/web', {
    env: { FIRST: 'x', DB_HOST: 'db', TOKEN: { secretKeyRef: { name: 'key', key: 'token' } } },
    envFrom: [{ secretRef: { name: 'login' } }],
    args: ['nc -z queue 5432'],
    ...mounts('absent'),
  }),
  rights('web', 'update a.test kettles'),
  kettleCrd(),
  object('Kettle/blue', { spec: { litres: 2, lid: { secretName: 'key' } } }),
  object('Ingress/front', { spec: { tls: [{ secretName: 'login' }, { secretName: 'key' }] } }),
  object('ValidatingWebhookConfiguration/gate', {
    webhooks: [
      {
        name: 'gate.a.test',
        clientConfig: { service: { namespace: 'shop', name: 'db' } },
        rules: [{ apiGroups: ['a.test'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['kettles'] }],
      },
    ],
  }),
]);
const graph = inferGraph(load(text));
const written = ({ line }) => text.split('\n')[line - 1].trim();
const edgeOf = (pair) => graph.edges.find((edge) => `${short(edge.dependent)} ${short(edge.prerequisite)}` === pair);

test.each([
  ['Deployment/db Namespace/shop', 'namespace: shop'],
  ['Deployment/web Deployment/db', 'value: db'],
  ['Deployment/web Deployment/cache', 'url: redis://cache:5432'],
  ['Deployment/web Deployment/queue', 'args:'],
  ['Deployment/web Secret/key', 'name: key'],
  ['Deployment/web ClusterRoleBinding/web', 'serviceAccountName: web'],
  ['ClusterRoleBinding/web ClusterRole/web', 'roleRef:'],
  ['Ingress/front Secret/key', '- secretName: key'],
  ['Kettle/blue CustomResourceDefinition/kettles', 'kind: Kettle'],
  ['Kettle/blue Secret/key', 'secretName: key'],
  ['Kettle/blue Deployment/web', 'serviceAccountName: web'],
  ['Kettle/blue Deployment/db', '- name: gate.a.test'],
])('the edge %s is placed at `%s`', (pair, line) => {
  expect(written(edgeOf(pair).locate())).toBe(line);
});

test('a loose reference is placed at its field', () => {
  const loose = graph.looseReferences.find(({ target }) => target === 'Secret/shop/absent');
  expect(written(loose.source)).toBe('secretName: absent');
});

test('why and the HTML graph give the field', () => {
  const edge = edgeOf('Deployment/web Deployment/db');
  const { prerequisites } = JSON.parse(whyJson(graph, edge.dependent));
  expect(written(prerequisites.find(({ id }) => id === edge.prerequisite).source)).toBe('value: db');
  expect(edgeTerms(edge)).toContain(`in.yaml:${edge.locate().line}`);
});

test('inferring looks up no line', () => {
  const locate = () => expect.unreachable('a document was parsed again');
  expect(inferGraph(load(text).map((resource) => ({ ...resource, locate }))).edges).toHaveLength(graph.edges.length);
});
