import { expect, test } from 'vitest';
import { inOrder } from './support/events.js';
import { until } from './support/harness.js';
import { claim, configMap, deployment, job, mounting, NEEDS_CONFIG, object } from './support/objects.js';
import { newStack } from './support/stack.js';

const hook = (name, phase, options = {}) =>
  job(name, { ...options, metadata: { annotations: { 'kplan.dev/hook': phase } } });
const helm = (phases, more = {}) => ({ annotations: { 'helm.sh/hook': phases, ...more } });
const settings = (value) => configMap('settings', { value });
const FAILS = { script: { exit: 1 } };
const oneAtATime = (...names) => names.flatMap((name) => [`started ${name}`, `succeeded ${name}`]);

test.concurrent('hooks run in their phases, not for drift, and on destroy from the record alone', async () => {
  const stack = await newStack('phases');
  const input = [
    settings('1'),
    ...['pre-apply', 'post-apply', 'pre-destroy', 'post-destroy', 'on-failure'].map((phase) => hook(phase, phase)),
  ];
  const first = await stack.succeed('apply', input);
  inOrder(first.story, ...oneAtATime('Job/pre-apply', 'ConfigMap/settings', 'Job/post-apply'));
  expect(await stack.names('jobs')).toEqual(['post-apply', 'pre-apply']);

  await stack.kubectl(['patch', 'configmap/settings', '-p', '{"data":{"value":"drifted"}}']);
  expect((await stack.succeed('apply', input)).ran).toEqual(['ConfigMap/settings']);

  inOrder(
    (await stack.succeed('destroy')).story,
    ...oneAtATime('Job/pre-destroy', 'ConfigMap/settings', 'Job/post-destroy'),
  );
  inOrder(stack.accepted(), 'patch jobs/pre-destroy', 'delete configmaps/settings', 'patch jobs/post-destroy');
  expect(await stack.names('jobs,secrets,pods')).toEqual([]);
});

test.concurrent('a failure runs the on-failure hook, and the next apply only the hooks that have not succeeded', async () => {
  const stack = await newStack('on-failure');
  const input = [
    hook('before', 'pre-apply'),
    job('broken', FAILS),
    hook('after', 'post-apply'),
    hook('alert', 'on-failure'),
  ];
  const first = await stack.attempt('apply', input);
  expect([first.code, first.ran]).toEqual([1, ['Job/before', 'Job/broken', 'Job/alert']]);
  const second = await stack.attempt('apply', input);
  expect([second.code, second.ran]).toEqual([1, ['Job/broken', 'Job/alert']]);
  expect(second.of('succeeded', 'Job/alert')).toHaveLength(1);
  expect(await stack.names('jobs')).toEqual(['alert', 'before', 'broken']);
});

test.concurrent('a failed pre-destroy hook deletes nothing', async () => {
  const stack = await newStack('backup');
  await stack.apply([settings('1'), hook('backup', 'pre-destroy', FAILS)]);
  expect((await stack.attempt('destroy')).of('failed', 'Job/backup')).toHaveLength(1);
  expect(await stack.get('configmap', 'settings')).toBeDefined();
});

test.concurrent("Helm's hooks follow the occasion, one at a time by weight and name, and are cleaned up last", async () => {
  const stack = await newStack('helm');
  const tidy = { 'helm.sh/hook-delete-policy': 'hook-succeeded' };
  const input = (value) => [
    settings(value),
    job('b', { metadata: helm('pre-install') }),
    job('a', { metadata: helm('pre-install') }),
    object('v1', 'ServiceAccount', 'z', {}, helm('pre-install,post-upgrade', { 'helm.sh/hook-weight': '-1', ...tidy })),
    job('upgraded', { metadata: helm('post-upgrade', tidy), pod: { serviceAccountName: 'z' } }),
  ];
  inOrder(
    (await stack.succeed('apply', input('1'))).story,
    ...oneAtATime('ServiceAccount/z', 'Job/a', 'Job/b', 'ConfigMap/settings'),
  );
  inOrder(stack.accepted(), 'patch jobs/b', 'delete serviceaccounts/z');
  expect((await stack.succeed('apply', input('2'))).ran).toEqual([
    'ConfigMap/settings',
    'ServiceAccount/z',
    'Job/upgraded',
  ]);
  expect(await stack.names('jobs,serviceaccounts')).toEqual(['a', 'b', 'default']);
  await stack.settled(input('2'));
});

test.concurrent('a failed hook is deleted only if its policy says so, after its log was read', async () => {
  const stack = await newStack('policies');
  const failing = (name, policy) =>
    job(name, {
      script: { exit: 1, log: `last words of ${name}` },
      metadata: {
        annotations: { 'argocd.argoproj.io/hook': 'PreSync', 'argocd.argoproj.io/hook-delete-policy': policy },
      },
    });
  const input = [settings('1'), failing('goes', 'HookFailed'), failing('stays', 'HookSucceeded')];
  for (const _ of ['first', 'again']) {
    const run = await stack.attempt('apply', input);
    expect(run.of('failed', 'Job/goes')).toMatchObject([{ diagnosis: { logs: ['last words of goes'] } }]);
    expect(run.of('failed', 'Job/stays')).toMatchObject([{ action: 'run', diagnosis: { cause: 'job-failed' } }]);
    expect(await stack.names('jobs,configmaps')).toEqual(['stays', 'kube-root-ca.crt']);
  }
  expect(stack.accepted().filter((write) => write === 'patch jobs/stays')).toHaveLength(2);
});

test.concurrent('a Pod hook is waited for until it ends, and one hook can run in two phases', async () => {
  const stack = await newStack('twice');
  const { spec } = job('check').spec.template;
  const pod = object('v1', 'Pod', 'check', { spec }, { annotations: { 'kplan.dev/hook': 'pre-apply' } });
  const run = await stack.succeed('apply', [
    settings('1'),
    pod,
    hook('both', 'pre-apply,post-apply', { spec: { ttlSecondsAfterFinished: 0 } }),
  ]);
  inOrder(stack.accepted(), 'patch jobs/both', 'patch configmaps/settings', 'patch jobs/both');
  inOrder(run.story, 'succeeded Pod/check', 'started ConfigMap/settings');
  expect((await stack.get('pod', 'check')).status.phase).toBe('Succeeded');
});

test.concurrent('Jobs run once, on change or always, and a generateName leaves one object', async () => {
  const stack = await newStack('run');
  const input = (image) => [
    job('always', { image, metadata: { annotations: { 'kplan.dev/run': 'always' } } }),
    job('forced', {
      image,
      metadata: { annotations: { 'argocd.argoproj.io/sync-options': 'Force=true,Replace=true' } },
    }),
    job('generated', { image, metadata: { name: undefined, generateName: 'generated-' } }),
    job('on-change', { image }),
    job('once', { image, metadata: { annotations: { 'kplan.dev/run': 'once' } } }),
  ];
  expect((await stack.succeed('apply', input('sandbox/job:1'))).ran).toHaveLength(5);
  expect((await stack.succeed('apply', input('sandbox/job:1'))).ran).toEqual(['Job/always', 'Job/forced']);
  await stack.apply(input('sandbox/job:2'));
  const images = (await stack.list('jobs')).map(
    ({ metadata, spec }) => `${metadata.name} ${spec.template.spec.containers[0].image.at(-1)}`,
  );
  expect(images).toEqual(['always 2', 'forced 2', expect.stringMatching(/^generated-\w+ 2$/), 'on-change 2', 'once 1']);
  expect(await stack.names('pods')).toHaveLength(5);
  await stack.destroy();
  expect(await stack.names('jobs,pods')).toEqual([]);
});

test.concurrent('a Job that ends and vanishes in an instant is seen to succeed, or to fail', async () => {
  const stack = await newStack('blink');
  const instant = [job('blink', { spec: { ttlSecondsAfterFinished: 0, completions: 0 } })];
  await stack.apply(instant);
  await until(async () => !(await stack.get('job', 'blink')));
  await stack.settled(instant);
  const late = job('blink', {
    spec: { ttlSecondsAfterFinished: 0, activeDeadlineSeconds: 1 },
    script: { 'start-ms': 600_000 },
  });
  expect(await stack.tryApply([late])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('DeadlineExceeded'),
  });
});

test.concurrent('changed config warns of stale pods, or restarts those that read the changed key', async () => {
  const stack = await newStack('restart');
  const reads = (key) => ({ image: NEEDS_CONFIG, env: { VALUE: { configMapKeyRef: { name: 'settings', key } } } });
  const annotations = { 'kplan.dev/restart-on-change': 'true' };
  const input = (value) => [
    configMap('settings', { value, fixed: 'x' }),
    deployment('marked', { ...reads('value'), metadata: { annotations } }),
    deployment('other-key', { ...reads('fixed'), metadata: { annotations } }),
    deployment('plain', reads('value')),
    job('seed', reads('value')),
  ];
  await stack.apply(input('1'));
  const second = await stack.succeed('apply', input('2'));
  expect(second.stderr).toMatch(/will keep the old values: Deployment.apps\/\S+\/plain\n/);
  expect(second.ran).toEqual(['ConfigMap/settings', 'Deployment/marked']);
  const third = await stack.succeed('apply', input('3'), '--restart-on-change');
  expect(third.ran).toEqual(['ConfigMap/settings', 'Deployment/marked', 'Deployment/plain', 'Job/seed']);
  await stack.settled(input('3'));
  const revisions = (await stack.list('deployments')).map(
    ({ metadata }) => metadata.annotations['deployment.kubernetes.io/revision'],
  );
  expect(revisions).toEqual(['3', '1', '2']);
});

test.concurrent('--no-hooks destroys a stack whose destroy hook cannot succeed', async () => {
  const stack = await newStack('no-hooks');
  await stack.apply([settings('1'), hook('backup', 'pre-destroy', FAILS)]);
  expect((await stack.attempt('destroy')).of('failed')[0].error.hint).toContain('--no-hooks');
  await stack.destroy('--no-hooks');
  expect(await stack.names('configmaps,jobs,secrets')).toEqual(['kube-root-ca.crt']);
});

test.concurrent('a pre-destroy hook that mounts a claim does not keep it', async () => {
  const stack = await newStack('mounts');
  await stack.apply([claim('data'), hook('backup', 'pre-destroy', { pod: mounting('data') })]);
  await stack.destroy();
  expect(await stack.names('pvc,jobs')).toEqual([]);
});

test.concurrent("a Helm post-install hook is released when the chart's pods wait for it", async () => {
  const stack = await newStack('eager');
  const web = deployment('web', {
    metadata: { annotations: { 'kplan.dev/ready-when': "'migrated' in metadata.labels" } },
  });
  const run = stack.attempt('apply', [web, job('migrate', { metadata: helm('post-install') })], '--patience', '1s');
  await until(async () => (await stack.get('job', 'migrate'))?.status.succeeded);
  await stack.kubectl(['label', 'deployment/web', 'migrated=yes']);
  const { code, of } = await run;
  expect([code, of('released', 'Job/migrate').length]).toEqual([0, 1]);
});

test.concurrent('a Job with a TTL that is not waited for does not run again', async () => {
  const stack = await newStack('unwaited');
  const input = [
    job('once', { metadata: { annotations: { 'kplan.dev/wait': 'false' } }, spec: { ttlSecondsAfterFinished: 0 } }),
  ];
  await stack.apply(input);
  await until(async () => !(await stack.get('job', 'once')));
  await stack.settled(input);
});

test.concurrent('a hook that outlasts its run is waited for by the next, not started again', async () => {
  const stack = await newStack('outlasts');
  const pod = { volumes: [{ name: 'go', configMap: { name: 'go' } }] };
  const input = [settings('1'), hook('migrate', 'pre-apply', { image: NEEDS_CONFIG, pod })];
  expect((await stack.attempt('apply', input, '--timeout', '2s')).code).toBe(1);
  const { uid } = (await stack.get('job', 'migrate')).metadata;
  await stack.kubectl(['apply', '-f', '-'], configMap('go', {}));
  await stack.apply(input);
  expect((await stack.get('job', 'migrate')).metadata.uid).toBe(uid);
  await stack.settled(input);
});

test.concurrent('a hook that is kept, in its manifest or on the live object, is not deleted', async () => {
  const stack = await newStack('kept');
  const input = (version) => [
    settings(version),
    configMap('marked', {}, helm('pre-install,pre-upgrade')),
    configMap(
      'last',
      {},
      { annotations: { 'kplan.dev/hook': 'post-destroy', 'argocd.argoproj.io/sync-options': 'Delete=false' } },
    ),
  ];
  await stack.apply(input('1'));
  await stack.kubectl(['annotate', 'configmap/marked', 'kplan.dev/keep=true']);
  const { uid } = (await stack.get('configmap', 'marked')).metadata;
  await stack.apply(input('2'));
  await stack.destroy();
  expect((await stack.get('configmap', 'marked')).metadata.uid).toBe(uid);
  expect(await stack.names('configmaps')).toContain('last');
});
