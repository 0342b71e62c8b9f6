import { describe, expect, test } from 'vitest';
import { whyUnschedulable } from '../../src/sandbox/node/filters.js';
import { configError, requiredConfig } from '../../src/sandbox/node/kubelet/config-refs.js';
import { admit, advance } from '../../src/sandbox/node/kubelet/pod.js';
import { isPodReady, podStatus } from '../../src/sandbox/node/kubelet/pod-status.js';
import { NO_START_ERRORS } from '../../src/sandbox/node/kubelet/start-errors.js';
import { loopbackAddress } from '../../src/sandbox/node/tunnel.js';

const container = (name, more = {}) => ({ name, image: 'sandbox/app:1', ...more });
const podOf = (script = {}, spec = {}) => ({
  metadata: {
    name: 'web',
    namespace: 'shop',
    annotations: Object.fromEntries(Object.entries(script).map(([key, it]) => [`sandbox.kplan.dev/${key}`, it])),
  },
  spec: { containers: [container('main')], ...spec },
});

/** Plays a pod on a fake clock. Each line is a moment: its time, phase, containers and readiness. */
function play(pod, { startErrors = NO_START_ERRORS, until = 5000 } = {}) {
  const lines = [];
  let state = admit(pod, '10.244.0.2', 0);
  for (let now = 0; now <= until; ) {
    const progress = advance(pod, state, startErrors, now);
    state = progress.state;
    const status = podStatus(pod, state, undefined, now);
    const containers = [...status.initContainerStatuses, ...status.containerStatuses].map(
      (it) => `${(it.state.waiting ?? it.state.terminated)?.reason ?? 'running'}${it.restartCount || ''}`,
    );
    lines.push([now, status.phase, ...containers, ...(isPodReady(pod, state) ? ['ready'] : [])].join(' '));
    now = progress.wakeAt ?? Number.POSITIVE_INFINITY;
  }
  return { lines, state };
}

describe('a pod', () => {
  const init = { initContainers: [container('init')] };
  const once = { restartPolicy: 'Never' };
  test.each([
    [
      'starts',
      podOf({ 'start-ms': '700' }, init),
      ['0 Running Completed running', '700 Running Completed running ready'],
    ],
    ['ignores nonsense', podOf({ 'start-ms': 'soon', exit: '-' }), ['0 Running running', '200 Running running ready']],
    ['fails its probe', podOf({ ready: 'false' }), ['0 Running running', '200 Running running']],
    ['completes', podOf({}, once), ['0 Running running ready', '200 Succeeded Completed']],
    ['fails', podOf({ exit: '2' }, once), ['0 Running running ready', '200 Failed Error']],
    [
      'completes beside a sidecar',
      podOf({}, { ...once, initContainers: [container('proxy', { restartPolicy: 'Always' })] }),
      ['0 Running running running ready', '200 Succeeded Completed Completed'],
    ],
    [
      'fails in an init container',
      podOf({ 'init-exit': '1' }, { ...init, ...once }),
      ['0 Pending running PodInitializing', '100 Failed Error PodInitializing'],
    ],
    [
      'cannot pull an init container',
      podOf({}, { initContainers: [container('init', { image: 'sandbox/missing' })] }),
      ['0 Pending ErrImagePull PodInitializing', '1000 Pending ImagePullBackOff PodInitializing'],
    ],
    [
      'passes its deadline',
      podOf({ 'start-ms': '9000' }, { ...once, activeDeadlineSeconds: 2 }),
      ['0 Running running ready', '2000 Failed Error'],
    ],
    [
      'waits for a readiness gate',
      podOf({}, { readinessGates: [{ conditionType: 'x' }] }),
      ['0 Running running', '200 Running running'],
    ],
  ])('%s', (_, pod, lines) => {
    expect(play(pod).lines).toEqual(lines);
  });

  test('backs off for longer after each crash, up to ten seconds, and is never ready', () => {
    const { lines } = play(podOf({ exit: '1', 'start-ms': '0' }), { until: 40_000 });
    const times = [0, 1000, 3000, 7000, 15_000, 25_000, 35_000];
    expect(lines).toEqual(times.map((at, count) => `${at} Running CrashLoopBackOff${count || ''}`));
  });

  test('creates no container while a volume is missing', () => {
    const startErrors = { ...NO_START_ERRORS, mountErrors: ['no'] };
    expect(play(podOf(), { startErrors }).lines).toEqual(['0 Pending ContainerCreating']);
  });

  test.each([
    ['Always', 'Succeeded'],
    ['Never', 'Failed'],
  ])('with restartPolicy %s ends as %s when deleted', (restartPolicy, end) => {
    const pod = podOf({}, { restartPolicy });
    const deleted = { ...pod, metadata: { ...pod.metadata, deletionTimestamp: 'now' } };
    expect(advance(deleted, play(pod, { until: 0 }).state, NO_START_ERRORS, 1).state.end).toBe(end);
  });

  test('restarts a container whose image is changed in place', () => {
    const changed = podOf({}, { containers: [container('main', { image: 'web:2' })] });
    expect(advance(changed, play(podOf()).state, NO_START_ERRORS, 9000).state.containers).toMatchObject([
      { image: 'web:2', restartCount: 1, state: { is: 'running', startedAt: 9000 } },
    ]);
  });
});

describe('configuration', () => {
  const spec = {
    containers: [
      container('main', {
        envFrom: [{ secretRef: { name: 'all' } }, { configMapRef: { name: 'spare', optional: true } }],
        env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key: 'a' } } }],
      }),
    ],
    volumes: [
      { name: 'tls', secret: { secretName: 'tls', items: [{ key: 'crt' }] } },
      { name: 'mix', projected: { sources: [{ configMap: { name: 'part' } }] } },
    ],
  };

  test('is needed unless it is optional', () => {
    const pod = podOf({}, spec);
    const found = { tls: { data: {} }, settings: { data: { a: '' } } };
    expect(requiredConfig(pod).flatMap((need) => configError(pod, need, found[need.name]) ?? [])).toEqual([
      'MountVolume.SetUp failed for volume "tls" : references non-existent secret key: crt',
      'secret "all" not found',
      'MountVolume.SetUp failed for volume "mix" : configmap "part" not found',
    ]);
  });

  test('is not needed by a real image', () => {
    expect(requiredConfig(podOf({}, { ...spec, containers: [{ ...spec.containers[0], image: 'nginx' }] }))).toEqual([]);
  });
});

describe('scheduling', () => {
  const node = {
    metadata: { name: 'n', labels: { os: 'linux' } },
    status: { allocatable: { cpu: '4', memory: '1Gi' } },
  };
  const asking = (...requests) => ({
    containers: requests.map((it) => container('c', { resources: { requests: it } })),
  });
  const requiring = (...nodeSelectorTerms) => ({
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
  });
  const noOs = { matchExpressions: [{ key: 'os', operator: 'DoesNotExist' }] };
  const mismatch = "1 node(s) didn't match Pod's node affinity/selector";
  test.each([
    [{ nodeSelector: { os: 'linux' } }, undefined],
    [{ nodeSelector: { os: 'windows' } }, mismatch],
    [requiring(noOs), mismatch],
    [requiring(noOs, { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n'] }] }), undefined],
    [asking({ cpu: '4000m', memory: '1e9' }), undefined],
    [asking({ cpu: '3' }, { cpu: '1500m', memory: '2G' }), '1 Insufficient cpu, 1 Insufficient memory'],
    [asking({ 'example.test/gpu': '1' }), '1 Insufficient example.test/gpu'],
  ])('%j', (spec, cause) => {
    expect(whyUnschedulable(podOf({}, spec), node)).toBe(cause);
  });

  test('honours taints and tolerations', () => {
    const tainted = { ...node, spec: { taints: [{ key: 'a', value: 'b', effect: 'NoSchedule' }] } };
    expect(whyUnschedulable(podOf(), tainted)).toBe('1 node(s) had untolerated taint {a: b}');
    expect(whyUnschedulable(podOf({}, { tolerations: [{ operator: 'Exists' }] }), tainted)).toBeUndefined();
  });
});

test.each([
  ['127.96.3.4', '127.96.3.4'],
  ['localhost', '127.0.0.1'],
  ['::1', '::1'],
  ['10.244.0.2', undefined],
  ['127.0.0.1.example.test', undefined],
  ['', undefined],
])('the tunnel takes %j for the loopback address %s', (host, address) => {
  expect(loopbackAddress(host)).toBe(address);
});
