import { expect, test } from 'vitest';
import { until } from './support/harness.js';
import { claim, configMap, deployment, job, mounting, namespace, object, secret } from './support/objects.js';
import { actions, newStack, refused, succeeded } from './support/stack.js';

const BAD_IMAGE = { container: { image: 'sandbox/missing:1' } };
const TTL = { spec: { ttlSecondsAfterFinished: 0 } };
const saying = (word, parts = {}) => ({ container: { args: [word] }, ...parts });
const hook = (name, annotations) => job(name, { metadata: { annotations } });

async function ask(stack, command, ...flags) {
  const { stdout } = succeeded(await stack.kplan([command, '--stack', 'test', '-o', 'json', ...flags]));
  expect(JSON.parse(stdout).formatVersion).toBe(1);
  return JSON.parse(stdout).stacks[0];
}

const rollBack = (stack, ...flags) => stack.kplan(['rollback', '--stack', 'test', '--yes', ...flags]);
const jobsMade = (writes) =>
  writes().flatMap(({ resource, verb, name }) => (resource === 'jobs' && verb === 'patch' ? name : []));

test.concurrent('status shows health and drift to a user who may only read, and no Secret value', async () => {
  const stack = await newStack('status');
  const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
  await stack.apply([
    configMap('edited'),
    configMap('emptied', { a: '1', b: '2' }),
    configMap('gone'),
    secret('key', { k: 'first-password' }),
    deployment('web', { container: { resources: { limits: { cpu: '1000m' } } }, pod: { hostNetwork: false } }),
    job('once', TTL),
    object('rbac.authorization.k8s.io/v1', 'Role', 'widened', { rules }),
  ]);
  const widen = [{ op: 'add', path: '/rules/-', value: { ...rules[0], resources: ['secrets'] } }];
  await Promise.all([
    stack.kubectl(['patch', 'cm', 'edited', '-p', '{"data":{"k":"x"}}']),
    stack.kubectl(['patch', 'cm', 'emptied', '-p', '{"data":{"a":null}}']),
    stack.kubectl(['delete', 'cm', 'gone']),
    stack.kubectl(['patch', 'secret', 'key', '-p', '{"stringData":{"k":"second-password"}}']),
    stack.kubectl(['label', 'deployment', 'web', 'added=yes']),
    stack.kubectl(['patch', 'role', 'widened', '--type=json', '-p', JSON.stringify(widen)]),
    stack.kubectl(['create', 'role', 'read', '--verb=get', '--resource=cm,secrets,deployments,jobs,roles']),
    stack.kubectl(['create', 'rolebinding', 'read', '--role=read', '--user=viewer']),
    until(async () => !(await stack.get('job', 'once'))),
  ]);
  const writes = stack.watchWrites();
  const status = await ask(stack, 'status', '--as', 'viewer');
  const rows = status.objects.map(({ resource, health, drift, changes }) => [
    resource.split('/')[2],
    health.state,
    drift,
    changes,
  ]);
  expect(rows).toEqual([
    ['edited', 'ready', 'changed', [{ path: 'data.k', changedBy: 'kubectl-patch' }]],
    ['emptied', 'ready', 'changed', [{ path: 'data.a' }]],
    ['gone', 'failed', 'missing', []],
    [
      'web',
      'ready',
      'changed',
      [{ path: 'metadata.labels.added', changedBy: 'kubectl-label', addedAt: expect.any(String) }],
    ],
    ['once', 'ready', 'none', []],
    ['widened', 'ready', 'changed', [{ path: 'rules[1]', changedBy: 'kubectl-patch' }]],
    ['key', 'ready', 'changed', [{ path: 'data.k', changedBy: 'kubectl-patch' }]],
  ]);
  expect(status.revision).toMatchObject({ number: 1, outcome: 'succeeded', summary: { create: 7 } });
  const [text, list, typo] = await Promise.all(
    [['--stack', 'test'], [], ['--stack', 'tset']].map((flags) => stack.kplan(['status', ...flags])),
  );
  expect(succeeded(text).stdout).toContain('7 objects: 6 ready, 1 failed. Drift: 5 changed, 1 missing.');
  expect(text.all + JSON.stringify(status)).not.toMatch(/password|cGFzc3dvcm|Bhc3N3b3J|wYXNzd29y/);
  expect(succeeded(list).stdout).toMatch(new RegExp(`^${stack.ns} +test +7 +1 +succeeded`, 'm'));
  expect(refused(typo)).toContain('there is no stack tset');
  expect(writes()).toEqual([]);
});

test.concurrent('a rollback restores what was pruned, removes what was added, and runs no Job again', async () => {
  const stack = await newStack('rollback');
  const hooks = [hook('forward', { 'kplan.dev/hook': 'pre-apply' }), hook('back', { 'helm.sh/hook': 'pre-rollback' })];
  const first = [
    configMap('changed'),
    secret('pruned', { k: 'old-password' }),
    job('migrate', saying('one')),
    job('seed', TTL),
    ...hooks,
  ];
  await stack.apply(first);
  expect(refused(await rollBack(stack))).toContain('has no earlier revision');
  await stack.apply([configMap('changed', { k: 'new' }), configMap('added'), job('migrate', saying('two')), ...hooks]);
  const writes = stack.watchWrites();
  expect(refused(await stack.kplan(['rollback', '--stack', 'test']))).toContain('pass --yes');
  expect(writes()).toEqual([]);

  expect(succeeded(await rollBack(stack)).all).not.toContain('old-password');
  expect((await stack.get('configmap', 'changed')).data).toEqual({ k: 'v' });
  expect((await stack.get('secret', 'pruned')).data).toEqual({ k: btoa('old-password') });
  expect(await stack.stands('configmap', 'added')).toBe(false);
  expect(jobsMade(writes)).toEqual(['back']);
  await stack.settled(first);

  succeeded(await rollBack(stack, '2'));
  expect(await stack.stands('configmap', 'added')).toBe(true);
  expect(jobsMade(writes)).toEqual(['back', 'back']);
  expect((await ask(stack, 'history')).revisions).toMatchObject([
    { number: 1, outcome: 'succeeded', by: expect.stringContaining('@'), summary: { create: 4, run: 1 } },
    { number: 2 },
    { number: 3, description: 'rollback to 1' },
    { number: 4, description: 'rollback to 2' },
  ]);
  expect(refused(await rollBack(stack, '9'))).toContain('you can go back to 1, 2, 3, 4');
});

test.concurrent('a rollback leaves the Namespaces of --create-namespace as they are', async () => {
  const stack = await newStack('implicit');
  const inside = (suffix, data?) => configMap('one', data, { namespace: `${stack.ns}-${suffix}` });
  await stack.apply(inside('a'), '--create-namespace');
  await stack.apply([inside('a', { k: 'new' }), inside('b')], '--create-namespace');
  succeeded(await rollBack(stack));
  expect(await stack.stands('configmap', 'one', `${stack.ns}-b`)).toBe(false);
  expect(await stack.stands('namespace', `${stack.ns}-b`)).toBe(true);
  expect(actions(await stack.plan(inside('a')))).toEqual({ [`Namespace/${stack.ns}-b`]: 'delete' });
});

test.concurrent('a bad image ends on the earlier revision, healthy, with exit code 1 and no data lost', async () => {
  const stack = await newStack('undo');
  await stack.apply([deployment('web'), job('seed', TTL)]);
  const writes = stack.watchWrites();
  const bad = [
    deployment('web', BAD_IMAGE),
    configMap('added'),
    claim('data'),
    deployment('db', { pod: mounting('data') }),
  ];
  const result = await stack.tryApply(bad, '--rollback-on-failure', '--allow-data-loss', '-o', 'json');
  expect(refused(result)).toContain('is left in place');
  const last = JSON.parse(result.stdout.trim().split('\n').at(-1) ?? '');
  expect(last).toMatchObject({ type: 'run.finished', outcome: 'failed', rollback: 'succeeded' });
  const web = await stack.get('deployment', 'web');
  expect(web.spec.template.spec.containers[0].image).toBe('kplan.test/idle:1');
  expect(web.status).toMatchObject({ replicas: 1, updatedReplicas: 1, availableReplicas: 1 });
  expect([await stack.stands('configmap', 'added'), await stack.stands('pvc', 'data')]).toEqual([false, true]);
  expect(jobsMade(writes)).toEqual([]);
  const { stdout } = succeeded(await stack.kplan(['history', '--stack', 'test']));
  expect(stdout).toMatch(/^1 .* succeeded .*\n2 .* failed .*\n3 .* succeeded .* rollback to 1$/m);
  expect(refused(await rollBack(stack, '1'))).toContain('--allow-data-loss');
});

test.concurrent('a saved plan is rolled back too, but a first install has nowhere to go', async () => {
  const stack = await newStack('saved');
  const failing = job('check', { script: { exit: '1' } });
  expect(refused(await stack.tryApply([configMap('one'), failing], '--rollback-on-failure'))).toContain(
    'never been applied with success',
  );
  await stack.apply(configMap('one'));
  succeeded(await stack.run('plan', [configMap('one', { k: 'new' }), failing], '--out', 'saved.plan'));
  const result = await stack.cluster.kplan(['apply', '--plan', 'saved.plan', '--rollback-on-failure'], {
    cwd: stack.cwd,
  });
  expect(refused(result)).toContain('stack test goes back to revision 2');
  expect(result.stdout).toMatch(/Apply failed.*Rollback complete/s);
  expect((await stack.get('configmap', 'one')).data).toEqual({ k: 'v' });
  expect(await stack.stands('job', 'check')).toBe(false);
});

test.concurrent('a rollback that nobody reviews spares what was adopted, and the Namespace of a bound claim', async () => {
  const stack = await newStack('unasked');
  const own = { namespace: `${stack.ns}-own` };
  await stack.apply(configMap('one'));
  await stack.kubectl(['create', 'configmap', 'theirs']);
  const after = { annotations: { 'kplan.dev/depends-on': `Deployment/${own.namespace}/db` } };
  const bad = [
    ...[configMap('one'), configMap('theirs'), namespace(own.namespace), claim('data', own)],
    deployment('db', { pod: mounting('data'), metadata: own }),
    job('check', { script: { exit: '1' }, metadata: after }),
  ];
  refused(await stack.tryApply(bad, '--rollback-on-failure'));
  const standing = [
    stack.stands('configmap', 'theirs'),
    stack.stands('pvc', 'data', own.namespace),
    stack.stands('namespace', own.namespace),
    stack.stands('deployment', 'db', own.namespace),
  ];
  expect(await Promise.all(standing)).toEqual([true, true, true, false]);
});
