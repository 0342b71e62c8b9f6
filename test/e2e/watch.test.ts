import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { claim, configMap, dependsOn, deployment, job, mounting, secret, yaml } from './support/objects.js';
import { newStack, refused, succeeded } from './support/stack.js';
import { watcher } from './support/watcher.js';

const HEAL = ['--heal', '--yes'];

/** A stack whose input is the folder `in`, with a file for each key of `files`. */
async function watched(word, { onTestFinished }, files) {
  const stack = await newStack(word);
  const path = (name) => join(stack.cwd, 'in', `${name}.yaml`);
  const save = (name, input) => writeFileSync(path(name), yaml(input));
  mkdirSync(join(stack.cwd, 'in'));
  for (const [name, input] of Object.entries(files)) save(name, input);
  const start = (...flags) => {
    const args = ['watch', 'in', '--stack', 'test', '-n', stack.ns, '-o', 'json', ...flags];
    return watcher(stack.cluster.start(args, { cwd: stack.cwd }), onTestFinished);
  };
  return {
    ...stack,
    path,
    save,
    start,
    edit: (name, ...flags) => stack.kubectl(['patch', 'configmap', name, '-p', '{"data":{"k":"edited"}}', ...flags]),
    holds: async (name, value = 'v') => (await stack.get('configmap', name))?.data.k === value,
    revisions: async () =>
      JSON.parse((await stack.kplan(['history', '--stack', 'test', '-o', 'json'])).stdout).stacks[0].revisions,
  };
}

const jobsMade = (writes) => writes().filter(({ resource, verb }) => resource === 'jobs' && verb === 'patch');

test.concurrent('drift is repaired in order, with no revision, no Job and no hook, and idling writes only the Lease', async (context) => {
  const stack = await watched('heal', context, {
    all: [
      configMap('settings'),
      secret('key', { k: 'first-password' }),
      deployment('db', { script: { 'start-ms': '1500' } }),
      deployment('web', { metadata: dependsOn('Deployment/db') }),
      job('seed', { spec: { ttlSecondsAfterFinished: 0 } }),
      job('unawaited', {
        spec: { ttlSecondsAfterFinished: 0 },
        metadata: { annotations: { 'kplan.dev/wait': 'false' } },
      }),
      job('always', { metadata: { annotations: { 'kplan.dev/run': 'always' } } }),
      job('hook', { metadata: { annotations: { 'kplan.dev/hook': 'pre-apply' } } }),
    ],
  });
  const watch = stack.start(...HEAL, '--interval', '2s');
  await watch.says('watch.synced');
  const writes = stack.watchWrites();
  await stack.edit('settings');
  await stack.kubectl(['patch', 'secret', 'key', '-p', '{"stringData":{"k":"second-password"}}']);
  await watch.sees(() => stack.holds('settings'));
  await watch.sees(async () => (await stack.get('secret', 'key')).data.k === btoa('first-password'));

  await stack.kubectl(['delete', 'deployment', 'db', 'web', '--wait=false']);
  await watch.sees(() => stack.get('deployment', 'web'));
  expect((await stack.get('deployment', 'db')).status.availableReplicas).toBe(1);

  await watch.says('watch.synced', watch.events('watch.synced').length + 1);
  const idle = stack.watchWrites();
  await watch.says('watch.synced', watch.events('watch.synced').length + 2);
  expect(new Set(idle().map(({ resource, name }) => `${resource}/${name}`))).toEqual(
    new Set(['leases/kplan.test.watch']),
  );
  expect(await stack.get('job', 'seed')).toBeUndefined();
  expect(jobsMade(writes)).toEqual([]);
  expect(await stack.revisions()).toMatchObject([{ number: 1, outcome: 'succeeded', description: 'watch' }]);

  const { code, all } = await watch.stop();
  expect(code).toBe(0);
  expect(all).not.toMatch(/password|cGFzc3dvcm|Bhc3N3b3J|wYXNzd29y/);
  expect(await stack.kubectl(['get', 'leases', '-o', 'name'])).toBe('');
});

test.concurrent('without --heal it reports, serves metrics, and writes nothing', async (context) => {
  const stack = await watched('report', context, { all: configMap('settings') });
  await stack.apply(configMap('settings'));
  expect(refused(await stack.kplan(['watch', 'in', '--heal']))).toContain('pass --yes');
  const writes = stack.watchWrites();
  const watch = stack.start('--listen', '127.0.0.1:0');
  const [url] = await watch.waitFor(/http:\/\/127\.0\.0\.1:\d+/);
  await watch.says('watch.synced');
  await stack.edit('settings');
  expect(await watch.says('drift.found')).toMatchObject({
    formatVersion: 1,
    stack: 'test',
    action: 'update',
    changes: [{ path: 'data.k', before: 'edited', after: 'v', changedBy: 'kubectl-patch' }],
  });
  expect(await (await fetch(`${url}/metrics`)).text()).toContain('kplan_watch_drifted_objects{stack="test"} 1\n');
  const statuses = await Promise.all(
    ['healthz', 'readyz', 'other'].map(async (page) => (await fetch(`${url}/${page}`)).status),
  );
  expect(statuses).toEqual([200, 200, 404]);
  await stack.kubectl(['patch', 'configmap', 'settings', '-p', '{"data":{"k":"v"}}']);
  await watch.says('drift.cleared');
  expect(writes()).toEqual([]);
});

test.concurrent('broken, half-saved and briefly missing files change nothing, and a consent is left to a person', async (context) => {
  const stack = await watched('files', context, {
    a: configMap('a'),
    b: configMap('b'),
    db: [claim('data'), deployment('db', { pod: mounting('data') })],
  });
  const watch = stack.start(...HEAL);
  await watch.says('watch.synced');
  const writes = stack.watchWrites();
  const deletes = () => writes().filter(({ verb, resource }) => verb === 'delete' && resource !== 'leases');
  renameSync(stack.path('b'), join(stack.cwd, 'aside'));
  await sleep(1500);
  renameSync(join(stack.cwd, 'aside'), stack.path('b'));
  stack.save('a', 'kind: ConfigMap\ndata: {k: "half');
  await watch.complains('yaml-syntax');
  await stack.edit('a');
  await watch.sees(() => stack.holds('a'));
  stack.save('a', '');
  expect((await watch.complains('empty-input')).message).toContain('in/a.yaml is empty');
  expect(deletes()).toEqual([]);

  stack.save('a', configMap('a', { k: 'new' }));
  rmSync(stack.path('b'));
  await watch.sees(async () => (await stack.holds('a', 'new')) && !(await stack.stands('configmap', 'b')));
  rmSync(stack.path('db'));
  await watch.sees(() => watch.output().includes('watch never does this by itself'));
  expect(deletes().map(({ name }) => name)).toEqual(['b']);
});

test.concurrent('a rollout that hangs delays neither a repair, nor a person, nor its own fix', async (context) => {
  const input = (ms) => [configMap('settings'), deployment('slow', { script: { 'start-ms': ms } })];
  const stack = await watched('hang', context, { all: input('3600000') });
  const watch = stack.start(...HEAL);
  await watch.says('step.waiting');
  await watch.sees(() => stack.holds('settings'));
  await stack.kubectl(['delete', 'configmap', 'settings']);
  await watch.sees(() => stack.holds('settings'));
  expect(watch.events('run.finished')).toEqual([]);

  await stack.apply([...input('3600000'), configMap('by-hand')], '--no-wait');
  expect(watch.events('watch.paused')).toHaveLength(1);
  await watch.sees(() => watch.events('run.started')[1]);
  stack.save('all', input('100'));
  await watch.says('watch.synced');
  expect(await stack.stands('configmap', 'by-hand')).toBe(false);
  // The repair was noted in the record, or the new object could not be proved the stack's.
  await watch.stop();
  await stack.destroy();
  expect(await stack.stands('configmap', 'settings')).toBe(false);
});

test.concurrent('a failed Job is retried ever more slowly, as one revision, until it is fixed', async (context) => {
  const always = job('always', { metadata: { annotations: { 'kplan.dev/run': 'always' } } });
  const check = (exit) => job('check', { script: { exit }, spec: { ttlSecondsAfterFinished: 0 } });
  const stack = await watched('retry', context, { all: [always, check('1')] });
  const writes = stack.watchWrites();
  const watch = stack.start(...HEAL);
  await watch.says('watch.retrying', 3);
  expect(
    watch
      .events('watch.retrying')
      .map(({ delayMs }) => delayMs)
      .slice(0, 3),
  ).toEqual([1000, 2000, 4000]);
  stack.save('all', [always, check('0')]);
  await watch.says('watch.synced');
  const made = (name) => jobsMade(writes).filter((write) => write.name === name).length;
  expect([made('always'), made('check')]).toEqual([2, watch.events('run.started').length]);
  expect((await stack.revisions()).map(({ outcome }) => outcome)).toEqual(['failed', 'succeeded']);
});

test.concurrent('it backs off from a fight and names the other manager, but repairs the rest', async (context) => {
  const stack = await watched('fight', context, { all: [configMap('contested'), configMap('other')] });
  const watch = stack.start(...HEAL);
  await watch.says('watch.synced');
  for (let round = 1; round <= 5; round++) {
    await stack.edit('contested', '--field-manager', 'rival-operator');
    await watch.says('run.finished', 1 + round);
  }
  await stack.edit('contested', '--field-manager', 'rival-operator');
  expect((await watch.complains('fight')).message).toBe(
    'rival-operator keeps changing data.k, so the next repair waits 4s',
  );
  await stack.edit('other');
  await watch.sees(async () => (await stack.holds('other')) && stack.holds('contested'));
});

test.concurrent('it converges once its rights are granted', async (context) => {
  const stack = await watched('rights', context, { all: configMap('settings') });
  const grant = async (name, resources) => {
    await stack.kubectl(['create', 'role', name, '--verb=*', `--resource=${resources}`]);
    await stack.kubectl(['create', 'rolebinding', name, `--role=${name}`, '--user=deployer']);
  };
  const watch = stack.start(...HEAL, '--as', 'deployer');
  await watch.complains('forbidden');
  await grant('record', 'secrets,leases');
  await watch.says('watch.started');
  await watch.says('watch.retrying', watch.events('watch.retrying').length + 1);
  await grant('objects', 'configmaps');
  await watch.says('watch.synced');
  await stack.edit('settings');
  await watch.sees(() => stack.holds('settings'));
});

test.concurrent('of two watchers one acts, and the other takes over when it is killed', async (context) => {
  const stack = await watched('leader', context, { all: configMap('settings') });
  const both = [stack.start(...HEAL), stack.start(...HEAL)];
  const leader = await both[0].sees(() => both.find((one) => one.events('watch.synced')[0]));
  const [standby] = both.filter((one) => one !== leader);
  await standby.says('watch.standby');
  await leader.stop('SIGKILL');
  // It is the Lease's duration that bounds the takeover, however slow the machine.
  expect((await stack.get('lease', 'kplan.test.watch')).spec.leaseDurationSeconds).toBeLessThanOrEqual(25);
  expect(standby.events('run.started')).toEqual([]);
  await stack.edit('settings');
  await standby.sees(() => stack.holds('settings'));
});

test.concurrent('it follows a project, and the stacks that are added to it', async (context) => {
  const stack = await watched('project', context, {
    a: configMap('a'),
    b: configMap('b', undefined, dependsOn('ConfigMap/a')),
  });
  const declare = (...names) => {
    const stacks = Object.fromEntries(names.map((name) => [name, { sources: [`in/${name}.yaml`] }]));
    writeFileSync(join(stack.cwd, 'kplan.yaml'), JSON.stringify({ version: 1, stacks }));
  };
  declare('a');
  const watch = watcher(
    stack.cluster.start(['watch', '-n', stack.ns, ...HEAL], { cwd: stack.cwd }),
    context.onTestFinished,
  );
  await watch.waitFor(/\[a\] in sync +1 object/);
  declare('a', 'b');
  await watch.waitFor(/\[a,b\] in sync +2 objects/);
  await stack.edit('b');
  await watch.waitFor(/\[b\] drift +ConfigMap\/.*\/b +to update\n +data\.k: "edited" → "v"[\s\S]*\[b\] updated/);
  const { stdout } = succeeded(await stack.kplan(['status']));
  expect(stdout.match(/^Watched by/gm)).toHaveLength(2);
  expect(refused(await stack.kplan(['rollback', '--yes']))).toContain('pass --stack with one of a, b');
});
