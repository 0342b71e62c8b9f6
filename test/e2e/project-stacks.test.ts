import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inOrder } from './support/events.js';
import { until } from './support/harness.js';
import { configMap, deployment, job, reading, secret, server } from './support/objects.js';
import { newProject } from './support/projects.js';
import { refused, restartsOf, succeeded } from './support/stack.js';

const stacksOf = (events) => [...new Set(events.map(({ stack }) => stack))].sort();
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

test.concurrent('of 25 stacks, those that need a failed one are skipped, a rerun completes them, and one apply rebuilds them', {
  timeout: 600_000,
}, async () => {
  const project = await newProject('many');
  // A tree, in which every fourth stack also needs its neighbour. Even stacks say so; odd ones only call a Service.
  const needs = (index) => (index === 0 ? [] : [(index - 1) >> 1, ...(index % 4 === 0 ? [index - 1] : [])]);
  const indexes = [...Array(25).keys()].reverse();
  const define = (broken) => {
    const stacks = indexes.map((index) => {
      const names = needs(index).map((other) => `s${other}`);
      const env = index % 2 ? { UPSTREAM_URL: `http://${names[0]}:80` } : {};
      const script = names.length > 0 ? { needs: names.join() } : {};
      const annotations = index === broken ? { 'kplan.dev/failed-when': 'true' } : undefined;
      const objects = server(`s${index}`, { env, script, metadata: { annotations } });
      return [`s${index}`, { objects, dependsOn: index % 2 ? [] : names }];
    });
    project.define(Object.fromEntries(stacks));
  };
  const isBehind = (index) => needs(index).some((other) => other === 3 || isBehind(other));
  const named = (wanted) =>
    indexes
      .filter(wanted)
      .map((index) => `s${index}`)
      .sort();

  define(3);
  const failed = await project.attempt('apply');
  expect([failed.code, failed.events.at(-1).outcome], failed.stderr).toEqual([1, 'failed']);
  expect([stacksOf(failed.of('failed')), stacksOf(failed.of('skipped'))]).toEqual([['s3'], named(isBehind)]);
  expect(namesOf(await project.list('deployments')).sort()).toEqual(named((index) => !isBehind(index)));

  define(undefined);
  await project.apply();
  const pods = await project.list('pods');
  expect([pods.filter(({ status }) => status.containerStatuses[0].ready).length, restartsOf(pods)]).toEqual([25, 0]);
  expect(await project.pending('--detailed-exitcode')).toEqual({});

  const { story } = await project.destroy();
  for (const index of indexes) {
    for (const other of needs(index)) inOrder(story, `succeeded Deployment/s${index}`, `started Deployment/s${other}`);
  }
  expect(namesOf(await project.list('deployments,services,secrets,leases'))).toEqual([]);

  await project.apply();
  const rebuilt = await project.list('pods');
  expect([rebuilt.filter(({ status }) => status.containerStatuses[0].ready).length, restartsOf(rebuilt)]).toEqual([
    25, 0,
  ]);
  expect(await project.pending('--detailed-exitcode')).toEqual({});
  await project.destroy();
});

test.concurrent('independent stacks run side by side, each with its own record and lock', async () => {
  const project = await newProject('side');
  const held = (name) => [
    configMap(name, { state: 'new' }, { annotations: { 'kplan.dev/ready-when': "data.state == 'go'" } }),
  ];
  project.define({ a: held('a'), b: held('b'), c: [configMap('c', {})] });
  const run = project.attempt('apply', '--stack', 'a', '--stack', 'b');
  await until(async () => (await project.get('configmap', 'a')) && project.get('configmap', 'b'), 100_000);
  expect(await project.list('leases')).toHaveLength(2);
  await project.apply('--stack', 'c');
  await project.cluster.kubectl(['patch', 'configmap', 'a', 'b', '-n', project.ns, '-p', '{"data":{"state":"go"}}']);
  succeeded(await run);
  const status = succeeded(await project.kplan('status', '--stack', 'b', '--stack', 'c')).stdout;
  expect(status).toMatch(/\bb\b[\s\S]*\bc\b/);
});

test.concurrent('stacks that need each other both ways go in the order of their objects', async () => {
  const project = await newProject('loop');
  project.define({
    a: [configMap('of-a', {}), reading('a', 'of-b')],
    b: [configMap('of-b', {}), reading('b', 'of-a')],
  });
  const graph = JSON.parse(succeeded(await project.kplan('graph', '-o', 'json')).stdout);
  expect(
    graph.edges
      .map(({ dependent, prerequisite }) => `${dependent} ${prerequisite}`.replaceAll(`/${project.ns}`, ''))
      .sort(),
  ).toEqual(['Deployment.apps/a ConfigMap/of-b', 'Deployment.apps/b ConfigMap/of-a']);
  expect(graph.dropped).toEqual([]);

  const { story, stderr } = await project.apply();
  expect(stderr).not.toContain('warning');
  inOrder(story, 'succeeded ConfigMap/of-b', 'started Deployment/a');
  inOrder(story, 'succeeded ConfigMap/of-a', 'started Deployment/b');
  const writes = project.watchWrites();
  expect(refused(await project.kplan('destroy', '--stack', 'b', '--yes'))).toMatch(/b is still needed by a/);
  expect(writes()).toEqual([]);
  const down = await project.destroy();
  inOrder(down.story, 'succeeded Deployment/a', 'started ConfigMap/of-b');
  inOrder(down.story, 'succeeded Deployment/b', 'started ConfigMap/of-a');
});

test.concurrent.for([
  ['in one run', [[]]],
  [
    'the giver first',
    [
      ['--stack', 'a'],
      ['--stack', 'b'],
    ],
  ],
  ['the heir first', [['--stack', 'b']]],
])('objects that move between stacks are handed over: %s', async ([, runs]) => {
  const project = await newProject('move');
  const moving = [deployment('web'), job('seed')];
  const uids = async () => (await project.list('deployments,jobs,pods')).map(({ metadata }) => metadata.uid);
  project.define({ a: [configMap('a', {}), moving], b: [configMap('b', {})] });
  await project.apply();
  const before = await uids();

  project.define({ a: [configMap('a', {})], b: [configMap('b', {}), moving] });
  for (const flags of runs) await project.apply(...flags);
  await project.destroy('--stack', 'a');
  expect(await uids()).toEqual(before);
  expect(await project.pending('--stack', 'b')).toEqual({});
  await project.destroy('--stack', 'b');
  expect(await project.list('deployments,jobs')).toEqual([]);
});

test.concurrent('a stack that is dropped from the file is reported, and stays until it is destroyed by name', async () => {
  const project = await newProject('drop');
  project.define({ a: [configMap('a', {})], old: [configMap('old', {})] });
  await project.apply();
  project.define({ a: [configMap('a', {})] });
  expect((await project.apply()).stderr).toMatch(
    /stack old is no longer in kplan.yaml[\s\S]*kplan destroy --stack old/,
  );
  expect((await project.destroy()).stderr).toMatch(/stack old is no longer in kplan.yaml/);
  expect(await project.get('configmap', 'old')).toBeDefined();
  await project.destroy('--stack', 'old');
  expect(await project.get('configmap', 'old')).toBeUndefined();
});

test.concurrent('the objects of a stack that is renamed are taken over, and outlive the old name', async () => {
  const project = await newProject('rename');
  project.define({ old: [configMap('kept', {})] });
  await project.apply();
  const { uid } = (await project.get('configmap', 'kept')).metadata;
  project.define({ new: [configMap('kept', {})] });
  expect(refused(await project.kplan('plan'))).toMatch(/stack old[\s\S]*--adopt/);
  await project.apply('--adopt');
  await project.destroy('--stack', 'old');
  expect((await project.get('configmap', 'kept')).metadata.uid).toBe(uid);
});

test.concurrent('one saved plan covers all stacks, holds no secret, and is refused whole if one is stale', async () => {
  const project = await newProject('saved');
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a placeholder of kplan's
  const login = secret('login', { password: '${password}' });
  project.define(
    { a: [configMap('a', { v: '1' })], b: { dependsOn: 'a', objects: [login] } },
    { variables: { password: null } },
  );
  const given = ['--var', 'password=hunter2-x'];
  succeeded(await project.kplan('plan', '--out', 'all.plan', ...given));
  expect(readFileSync(join(project.cwd, 'all.plan'), 'utf8')).not.toMatch(new RegExp(`hunter2|${btoa('hunter2-x')}`));

  const kubectl = (...args) => project.cluster.kubectl([...args, '-n', project.ns]);
  await kubectl('create', 'secret', 'generic', 'login');
  const writes = project.watchWrites();
  expect(refused(await project.kplan('apply', '--plan', 'all.plan', ...given))).toContain('login');
  expect(writes()).toEqual([]);
  await kubectl('delete', 'secret', 'login');

  project.define(
    { a: [configMap('a', { v: '2' })], b: { dependsOn: 'a', objects: [login] } },
    { variables: { password: null } },
  );
  succeeded(await project.kplan('apply', '--plan', 'all.plan', ...given));
  expect(writes()).toEqual(['patch configmaps/a', 'patch secrets/login']);
  expect((await project.get('configmap', 'a')).data).toEqual({ v: '1' });
  expect((await project.get('secret', 'login')).data).toEqual({ password: btoa('hunter2-x') });
});

test.concurrent('--stack narrows a run, and mistakes in the file are placed', async () => {
  const project = await newProject('some');
  project.define({ base: [configMap('base', {})], app: { dependsOn: ['base'], objects: [configMap('app', {})] } });
  expect(await project.pending('--stack', 'base')).toEqual({ 'ConfigMap/base': 'create' });
  expect(refused(await project.kplan('plan', '--stack', 'bsae'))).toContain('did you mean base?');
  expect(refused(await project.kplan('apply', '--stack', 'app', '--yes'))).toContain('add --stack base');
  project.put(
    'kplan.yaml',
    'version: 1\nstacks:\n  app:\n    sources: [ap.yaml]\n    health: {ConfigMap: {readyWhen: "a =="}}',
  );
  const errors = refused(await project.kplan('plan'));
  expect(errors).toContain('kplan.yaml:4');
  expect(errors).toContain('kplan.yaml:5');
});

test.concurrent("a project's health rule decides for its kind", async () => {
  const project = await newProject('rule');
  const health = { ConfigMap: { failedWhen: "data.state == 'bad'" } };
  project.define(
    { a: [configMap('a', { state: 'bad' })], b: { dependsOn: ['a'], objects: [configMap('b', {})] } },
    { health },
  );
  const run = await project.attempt('apply');
  expect([stacksOf(run.of('failed')), stacksOf(run.of('skipped'))]).toEqual([['a'], ['b']]);
});
