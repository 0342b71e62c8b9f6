import { expect, test } from 'vitest';
import { assessHealth, declaresStatus, reportsStatus } from '../../src/health/index.js';
import { parseKind } from '../../src/model/id.js';
import { conditions, object } from './objects.js';

const having = (...specs) => ({ conditions: conditions(...specs) });
const kettle = (status, generation = 1, spec = {}) => object('Kettle.example.com', status, spec, { generation });
const completionTime = '2025-01-01T00:00:00Z';

test.each([
  ['unknown', undefined],
  ['unknown', { observedGeneration: 1, conditions: [] }],
  ['unknown', { phase: 'Whistling' }],
  ['unknown', { replicas: 2 }],
  ['ready', having('Ready=True', 'BackupFailed=True')],
  ['progressing', having('Ready=False/ReconcileError')],
  ['progressing', having('Ready=True', 'Synced=False')],
  ['progressing', having('Ready=True', 'Reconciling=True')],
  ['failed', having('Ready=False', 'Stalled=True')],
  ['ready', having('Available=True', 'Progressing=True/NewReplicaSetAvailable', 'Degraded=False', 'Upgradeable=False')],
  ['progressing', having('Available=True', 'Progressing=True/Updating')],
  ['progressing', having('Configured=True', 'BrokerHealthy=False')],
  ['progressing', having('NotReady=True')],
  ['ready', having('Synced=False', 'Synced=True')],
  ['progressing', having('Failed=True')],
  ['failed', { ...having('Succeeded=False'), completionTime }],
  ['ready', { ...having('Ready=False/Completed'), phase: 'Succeeded' }],
  ['suspended', having('Ready=True', 'Paused=True')],
  ['ready', { phase: 'Cluster in healthy state' }],
  ['progressing', { state: 'RECONCILING' }],
  ['progressing', { state: 'ConfigError' }],
  ['progressing', { syncState: 'NotFound' }],
  ['failed', { phase: 'Failed' }],
  ['progressing', { ...having('Ready=False'), phase: 'Failed' }],
  ['progressing', { readyToUse: false }],
  ['progressing', { replicas: 3, readyReplicas: 2 }],
  ['ready', { replicas: 3, readyReplicas: 3 }],
  ['progressing', { parents: [having('Accepted=True'), having('Accepted=False')] }],
  ['progressing', { statuses: { east: { state: 'Rejected' } } }],
  ['unknown', { history: [{ phase: 'Failed' }] }],
])('an unknown kind is %s with %j', (state, status) => {
  expect(assessHealth(kettle(status)).state).toBe(state);
});

test.each([
  { observedGeneration: 1, ...having('Ready=True') },
  { observedGeneration: '1', phase: 'Healthy' },
  { observedGeneration: 1, phase: 'Failed' },
  having('Ready=True@1'),
  having('Stalled=True@1'),
  having('Ready=True@1', 'Synced=True@2'),
  { observedGeneration: 1, ...having('Ready=True@2') },
])('status of an older generation does not count: %j', (status) => {
  expect(assessHealth(kettle(status, 2))).toEqual({
    state: 'progressing',
    message: 'status is for generation 1; waiting for its controller to see generation 2',
  });
});

test.each([
  ['an old side condition is ignored', kettle(having('Ready=True@2', 'Stalled=True@1'), 2), 'ready'],
  ['an unstamped failure may be that of the spec before', kettle({ phase: 'Failed' }, 2), 'progressing'],
  [
    'a current condition can fail before the status is stamped',
    kettle({ observedGeneration: 1, ...having('Stalled=True@2') }, 2),
    'failed',
  ],
  ['a suspended controller need not catch up', kettle({ observedGeneration: 1 }, 2, { suspend: true }), 'suspended'],
  ['scaled to zero', kettle({ ...having('Available=False'), readyReplicas: 0 }, 1, { replicas: 0 }), 'ready'],
])('%s', (_, live, state) => {
  expect(assessHealth(live).state).toBe(state);
});

const argo = (sync, health) => ({ sync: { status: sync }, health: { status: health } });
const canary = (pause) => ({ strategy: { canary: { steps: [{ pause }] } } });
const pausing = { phase: 'Paused', currentStepIndex: 0, pauseConditions: [{}] };
const yellow = (availableNodes) => ({ phase: 'Ready', health: 'yellow', availableNodes });

test.each(
  [
    ['Prometheus.monitoring.coreos.com', 'unknown', undefined],
    ['Prometheus.monitoring.coreos.com', 'progressing', having('Reconciled=True')],
    ['Alertmanager.monitoring.coreos.com', 'progressing', having('Available=Degraded', 'Reconciled=True')],
    ['Alertmanager.monitoring.coreos.com', 'ready', having('Available=True@1', 'Reconciled=True@1')],
    ['ServiceMonitor.monitoring.coreos.com', 'ready', undefined],
    ['CertificateRequest.cert-manager.io', 'failed', having('Ready=False/Denied')],
    ['Certificate.cert-manager.io', 'progressing', having('Ready=False/Failed')],
    ['HelmRepository.source.toolkit.fluxcd.io', 'ready', { observedGeneration: -1 }, { type: 'oci' }],
    ['Bucket.s3.aws.upbound.io', 'progressing', having('Synced=True')],
    ['Application.argoproj.io', 'ready', argo('Synced', 'Healthy')],
    ['Application.argoproj.io', 'progressing', argo('OutOfSync', 'Healthy'), { syncPolicy: { automated: {} } }],
    ['Application.argoproj.io', 'suspended', argo('OutOfSync', 'Missing')],
    ['Rollout.argoproj.io', 'progressing', pausing, canary({ duration: '30s' })],
    ['Rollout.argoproj.io', 'suspended', pausing, canary({})],
    ['Workflow.argoproj.io', 'progressing', { phase: 'Running' }],
    ['HTTPRoute.gateway.networking.k8s.io', 'progressing', { parents: [] }, { parentRefs: [{ name: 'edge' }] }],
    ['HTTPRoute.gateway.networking.k8s.io', 'ready', undefined],
    ['Database.postgresql.cnpg.io', 'ready', { applied: true }],
    ['ClusterServiceVersion.operators.coreos.com', 'progressing', { phase: 'Failed' }],
    ['Elasticsearch.elasticsearch.k8s.elastic.co', 'ready', yellow(1)],
    ['Elasticsearch.elasticsearch.k8s.elastic.co', 'progressing', yellow(3)],
    ['Kibana.kibana.k8s.elastic.co', 'ready', { health: 'green' }],
  ].map(([kind, state, status, spec]) => ({ kind, state, status, spec })),
)('$kind is $state', ({ kind, state, status, spec }) => {
  expect(assessHealth(object(kind, status, spec)).state).toBe(state);
});

test('the table can be switched off', () => {
  expect(assessHealth(object('ServiceMonitor.monitoring.coreos.com'), { table: false }).state).toBe('unknown');
});

test.each([
  ['Prometheus.monitoring.coreos.com', true],
  ['PrometheusRule.monitoring.coreos.com', false],
  ['Bucket.s3.aws.upbound.io', true],
  ['ProviderConfig.aws.upbound.io', false],
  ['Gateway.networking.istio.io', false],
])('reportsStatus(%s) is %s', (kind, expected) => {
  expect(reportsStatus(parseKind(kind))).toBe(expected);
});

test('declaresStatus goes by the version', () => {
  const versions = [
    { name: 'v1', subresources: { status: {} } },
    { name: 'v2', schema: { openAPIV3Schema: { properties: { status: {} } } } },
    { name: 'v3', schema: { openAPIV3Schema: { properties: { spec: {} } } } },
  ];
  expect(['v1', 'v2', 'v3', 'v4'].map((name) => declaresStatus({ spec: { versions } }, name))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});
