import { describe, expect, test } from 'vitest';
import { assessHealth, awaitsAddress } from '../../src/health/index.js';
import { conditions, object } from './objects.js';

const counts = (replicas, updatedReplicas, readyReplicas, rest = {}) => ({
  observedGeneration: 1,
  replicas,
  updatedReplicas,
  readyReplicas,
  availableReplicas: readyReplicas,
  ...rest,
});
const having = (...specs) => ({ conditions: conditions(...specs) });
const three = { replicas: 3 };
const late = having('Progressing=False/ProgressDeadlineExceeded');
const rolling = { currentRevision: 'a', updateRevision: 'b' };
const partition = (at) => ({ ...three, updateStrategy: { rollingUpdate: { partition: at } } });
const onDelete = { ...three, updateStrategy: { type: 'OnDelete' } };
const nodes = (updated, up) => ({
  observedGeneration: 1,
  desiredNumberScheduled: 2,
  updatedNumberScheduled: updated,
  numberReady: up,
  numberAvailable: up,
});
const up = { phase: 'Running', ...having('Ready=True') };
const crashing = {
  phase: 'Running',
  containerStatuses: [{ name: 'app', state: { waiting: { reason: 'CrashLoopBackOff' } } }],
};
const refused = { conditions: [{ type: 'ReplicaFailure', status: 'True', message: 'exceeded quota: small' }] };
const hard = { hard: { pods: '2' } };

describe.each([
  [
    'Deployment.apps',
    [
      [{}, { replicas: 0 }, 'progressing', 'waiting for its controller to see generation 1'],
      [counts(3, 3, 3), three, 'ready', '3/3 ready'],
      [counts(3, 3, 2), three, 'progressing', '2/3 ready'],
      [counts(4, 1, 3), three, 'progressing', '1/3 updated'],
      [counts(4, 3, 4), three, 'progressing', '1 old replica still running'],
      [counts(5, 5, 5), three, 'progressing', '2 extra replicas still running'],
      [counts(3, 3, 3, { availableReplicas: 1 }), three, 'progressing', '1/3 available'],
      [counts(0, 0, 0, refused), three, 'progressing', '0/3 ready: exceeded quota: small'],
      [counts(3, 3, 0, late), three, 'failed', 'progress deadline exceeded at 0/3 ready'],
      [counts(3, 3, 3, late), three, 'ready', '3/3 ready'],
      [{}, { paused: true }, 'suspended', 'paused'],
    ],
  ],
  [
    'StatefulSet.apps',
    [
      [counts(3, 3, 3), three, 'ready', '3/3 ready'],
      [counts(1, 1, 0), three, 'progressing', '0/3 ready'],
      [counts(3, 1, 3, rolling), three, 'progressing', '1/3 updated'],
      [counts(3, 1, 3, rolling), partition(2), 'ready', '3/3 ready'],
      [counts(3, 0, 3, rolling), partition(2), 'progressing', '0/1 updated'],
      [counts(3, 0, 3, rolling), partition(9), 'ready', '3/3 ready'],
      [counts(3, 0, 3, rolling), onDelete, 'ready', '3/3 ready'],
      [counts(3, 0, 2, rolling), onDelete, 'progressing', '2/3 ready'],
    ],
  ],
  [
    'DaemonSet.apps',
    [
      [{ desiredNumberScheduled: 0 }, {}, 'progressing', 'waiting for its controller to see generation 1'],
      [nodes(2, 2), {}, 'ready', '2/2 ready'],
      [nodes(1, 2), {}, 'progressing', '1/2 updated'],
      [nodes(0, 2), onDelete, 'ready', '2/2 ready'],
    ],
  ],
  ['ReplicaSet.apps', [[counts(3, 0, 1), three, 'progressing', '1/3 ready']]],
  ['ReplicationController', [[counts(3, 0, 3), three, 'ready', '3/3 ready']]],
  [
    'Job.batch',
    [
      [{ active: 1, failed: 2 }, {}, 'progressing', '0/1 complete, 1 active, 2 failed'],
      [having('SuccessCriteriaMet=True'), {}, 'progressing', '0/1 complete'],
      [having('Complete=True'), { suspend: true }, 'ready', 'complete'],
      [having('FailureTarget=True/DeadlineExceeded'), {}, 'failed', 'DeadlineExceeded'],
      [{}, { suspend: true }, 'suspended', 'suspended'],
      [having('Suspended=True'), { suspend: false }, 'progressing', '0/1 complete'],
    ],
  ],
  [
    'Pod',
    [
      [up, {}, 'ready', 'ready'],
      [up, { restartPolicy: 'Never' }, 'progressing', 'running, not complete yet'],
      [up, { restartPolicy: 'Never', containers: [{ readinessProbe: {} }] }, 'ready', 'ready'],
      [crashing, {}, 'progressing', 'app: CrashLoopBackOff'],
      [{ phase: 'Failed', reason: 'Evicted' }, {}, 'failed', 'Evicted'],
    ],
  ],
  [
    'CronJob.batch',
    [
      [{}, {}, 'ready', 'scheduled'],
      [{}, { suspend: true }, 'suspended', 'suspended'],
    ],
  ],
  [
    'PersistentVolumeClaim',
    [
      [{ phase: 'Pending' }, {}, 'progressing', 'pending'],
      [{ phase: 'Lost' }, {}, 'failed', 'lost'],
    ],
  ],
  [
    'PersistentVolume',
    [
      [{ phase: 'Available' }, {}, 'ready', 'available'],
      [{ phase: 'Failed' }, {}, 'failed', 'failed'],
    ],
  ],
  ['Namespace', [[{ phase: 'Active' }, {}, 'ready', 'active']]],
  [
    'CustomResourceDefinition.apiextensions.k8s.io',
    [
      [{ conditions: null }, {}, 'progressing', 'not established yet'],
      [having('NamesAccepted=True', 'Established=True'), {}, 'ready', 'established'],
      [having('NamesAccepted=False/KindConflict', 'Established=False'), {}, 'failed', 'KindConflict'],
    ],
  ],
  [
    'HorizontalPodAutoscaler.autoscaling',
    [
      [{}, {}, 'ready', 'exists'],
      [
        having('AbleToScale=True', 'ScalingActive=False/FailedGetResourceMetric'),
        {},
        'ready',
        'not scaling yet: FailedGetResourceMetric',
      ],
      [having('AbleToScale=False/FailedGetScale'), {}, 'progressing', 'FailedGetScale'],
    ],
  ],
  ['PodDisruptionBudget.policy', [[having('DisruptionAllowed=False/InsufficientPods'), {}, 'ready', 'exists']]],
  [
    'ResourceQuota',
    [
      [{}, hard, 'progressing', 'waiting for its usage to be counted'],
      [{ hard: { pods: '1' } }, hard, 'progressing', 'waiting for its usage to be counted'],
      [hard, hard, 'ready', 'in force'],
      [{}, {}, 'ready', 'in force'],
    ],
  ],
  [
    'CertificateSigningRequest.certificates.k8s.io',
    [
      [{}, {}, 'suspended', 'not approved'],
      [having('Denied=True'), {}, 'failed', 'Denied=True'],
    ],
  ],
  ['ConfigMap', [[undefined, undefined, 'ready', 'exists']]],
  ['Deployment.example.com', [[{}, three, 'unknown', 'reports no health']]],
])('%s', (kind, rows) => {
  test.each(rows.map(([status, spec, state, message]) => ({ status, spec, state, message })))(
    '$state: $message',
    ({ status, spec, state, message }) => {
      expect(assessHealth(object(kind, status, spec))).toEqual({ state, message });
    },
  );
});

test('a missed deadline of the generation before does not fail its repair', () => {
  expect(assessHealth(object('Deployment.apps', counts(3, 3, 0, late), three, { generation: 2 }))).toEqual({
    state: 'progressing',
    message: 'status is for generation 1; waiting for its controller to see generation 2',
  });
});

test('a terminating object is not healthy, and names what holds it', () => {
  const metadata = { deletionTimestamp: '2025-01-01T00:00:00Z', finalizers: ['example.com/drain'] };
  expect(assessHealth(object('ConfigMap', undefined, {}, metadata))).toEqual({
    state: 'progressing',
    message: 'terminating, held by example.com/drain',
  });
});

const balancer = { type: 'LoadBalancer' };
const gateway = (...specs) => object('Gateway.gateway.networking.k8s.io', having(...specs));

test.each([
  ['a LoadBalancer with none', object('Service', {}, balancer), true],
  ['a LoadBalancer with one', object('Service', { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } }, balancer), false],
  ['a terminating LoadBalancer', object('Service', {}, balancer, { deletionTimestamp: 'x' }), false],
  [
    'a LoadBalancer with its own rule',
    object('Service', {}, balancer, { annotations: { 'kplan.dev/ready-when': 'false' } }),
    false,
  ],
  ['a ClusterIP Service', object('Service', {}), false],
  ['an Ingress with none', object('Ingress.networking.k8s.io', {}), true],
  ['an accepted Gateway with none', gateway('Accepted=True', 'Programmed=False/AddressNotAssigned'), true],
  ['a Gateway that no controller has seen', gateway('Accepted=Unknown', 'Programmed=Unknown/Pending'), false],
])('awaitsAddress: %s', (_, live, expected) => {
  expect(awaitsAddress(live)).toBe(expected);
});
