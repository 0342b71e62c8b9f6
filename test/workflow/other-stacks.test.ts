import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { apply, destroy, plan } from '../../src/index.js';
import { passingFaults } from '../../src/kube/retry.js';
import { readRecord, writeRecord } from '../../src/record/store.js';
import { rollback } from '../../src/workflow/rollback.js';
import { fullId } from '../support/short-objects.js';
import { objects, Project, warningsOf } from './project.js';

const [A, B, X] = ['a', 'b', 'x'].map((name) => objects(`ConfigMap/${name}`));
const SHARED = { a: { ...A, ...X }, b: { ...B, ...X } };
const BEFORE = { a: { ...A, ...X }, b: B };
const MOVED = { a: A, b: { ...B, ...X } };
const codesOf = (result) => warningsOf(result).map(({ code }) => code);
const removeFile = ({ cwd }, file) => rmSync(join(cwd, file));

describe.each([
  ['--stack', { stacks: ['a'] }],
  ['--target', { stacks: ['a'], targets: ['cm/a', 'cm/x'] }],
])('destroy %s', (_, options) => {
  test.each([
    ['two stacks define', SHARED, SHARED],
    ['has moved in the sources', BEFORE, MOVED],
    ['is in a stack with a new name', { a: BEFORE.a }, { b: X }],
  ])('leaves an object that %s, and the other stack takes it with no flag', async (_, applied, now) => {
    const project = (await new Project().install(applied)).define(now);
    await project.succeed(destroy, options);
    expect(project.deleted()).toEqual(['ConfigMap/a']);
    await project.succeed(apply, { stacks: ['b'] });
    expect(project.ownerOf('ConfigMap/x')).toBe('b');
  });

  test.each([
    ['b.yaml', ['sources-unread']],
    ['kplan.yaml', []],
  ])('goes by the records without %s', async (file, codes) => {
    const project = await new Project().install(SHARED);
    removeFile(project, file);
    expect(codesOf(await project.succeed(destroy, options))).toEqual(codes);
    expect(project.deleted()).toEqual(['ConfigMap/a']);
  });
});

test('a destroy deletes what the other stack has stopped defining, or is destroyed with', async () => {
  const dropped = (await new Project().install(SHARED)).define(BEFORE);
  await dropped.succeed(destroy, { stacks: ['a'] });
  const whole = await new Project().install(SHARED);
  await whole.succeed(destroy);
  expect([dropped.live('ConfigMap/x'), whole.live('ConfigMap/x')]).toEqual([undefined, undefined]);
});

test('a Namespace stays if the other stack defines it, and goes if that only had objects in it', async () => {
  const [team, inside] = [objects('Namespace/team'), objects('ConfigMap/team/b')];
  const shared = await new Project().install({ a: { ...A, ...team }, b: { ...team, ...inside } });
  await shared.succeed(destroy, { stacks: ['a'] });
  expect(shared.deleted()).toEqual(['ConfigMap/a']);
  const used = await new Project().install({ a: team, b: inside });
  for (const stack of ['b', 'a']) await used.succeed(destroy, { stacks: [stack] });
  expect(used.deleted()).toEqual(['ConfigMap/team/b', 'Namespace/team']);
});

test('the old name of a renamed stack runs no destroy hook', async () => {
  const input = { ...X, 'Job/wipe': { annotations: { 'kplan.dev/hook': 'pre-destroy' } } };
  const project = (await new Project().install({ a: input })).define({ b: input });
  expect(codesOf(await project.succeed(destroy, { stacks: ['a'] }))).toEqual(['hooks-skipped']);
  expect(project.cluster.requests.map(({ id }) => id)).not.toContain(fullId('Job/wipe'));
});

describe.each([[['a.yaml', 'b.yaml']], [['kplan.yaml']]])('a rollback without %j', (files) => {
  async function rollBack(project, revision) {
    for (const file of files) removeFile(project, file);
    return project.succeed(rollback, { stacks: ['a'], revision });
  }

  test('leaves what another stack defines too, and deletes the rest', async () => {
    const project = await new Project().install({ a: A, b: B });
    await rollBack(await project.install({ ...SHARED, a: { ...SHARED.a, ...objects('Secret/new') } }), 1);
    expect(project.deleted()).toEqual(['Secret/new']);
  });

  test('leaves what waits for a stack that has never been applied', async () => {
    const project = await new Project().install({ a: A });
    await project.install({ a: BEFORE.a });
    await rollBack(await project.install(MOVED, { stacks: ['a'] }), 1);
    expect(project.deleted()).toEqual([]);
  });

  test.each([[['a', 'b']], [['b']]])('neither takes nor deletes what has moved away in a run of %j', async (stacks) => {
    const project = await new Project().install(BEFORE);
    await project.install({ ...MOVED, b: { ...B, 'ConfigMap/x': { data: { v: '2' } } } }, { stacks });
    await rollBack(project, 1);
    expect([project.ownerOf('ConfigMap/x'), project.live('ConfigMap/x').data]).toEqual(['b', { v: '2' }]);
    expect((await project.record('a')).entries.map(({ id }) => id)).toEqual([fullId('ConfigMap/a')]);
  });
});

test('a rollback that deletes warns of a record that does not say what its stack shares', async () => {
  const project = await new Project().install({ a: A, b: B });
  await project.install(BEFORE);
  const key = { name: 'b', namespace: 'shop' };
  const stored = await readRecord(project.cluster, key);
  await writeRecord(project.cluster, key, { ...stored.record, ceded: undefined }, stored, passingFaults(0));
  expect(codesOf(await project.succeed(rollback, { stacks: ['a'] }))).toEqual(['definitions-unknown']);
});

test('stacks that go back together leave what one of them had ceded', async () => {
  const project = await new Project().install({ a: A, b: B });
  project.cluster.jobs = 'fail';
  project.define({ a: { ...SHARED.a, ...objects('Job/a') }, b: { ...SHARED.b, ...objects('Job/b') } });
  await project.run(apply, { rollbackOnFailure: true });
  expect(project.deleted().sort()).toEqual(['Job/a', 'Job/b']);
});

describe('a prune of what is still needed', () => {
  const DB = { 'Deployment/db': {}, 'Service/db': { spec: { selector: { app: 'db' }, ports: [{ port: 5432 }] } } };
  const WEB = { 'Deployment/web': { container: { env: [{ name: 'DB_HOST', value: 'db' }] } } };
  const { 'Service/db': _, ...NO_SERVICE } = DB;
  const needs = (result) =>
    warningsOf(result).flatMap(({ code, resource, message }) =>
      code === 'still-needed' ? `${resource} ${message}` : [],
    );
  const namesWeb = (id, stack) => [
    expect.stringContaining(`${fullId(id)} is deleted, but ${fullId('Deployment/web')} of stack ${stack} needs it`),
  ];

  test.each([
    ['in the run', { data: DB, front: WEB }, { data: NO_SERVICE, front: WEB }, [], 'front'],
    ['outside the run, as it was applied', { data: DB, front: WEB }, { data: NO_SERVICE, front: B }, ['data'], 'front'],
    ['that prunes it', { data: { ...DB, ...WEB } }, { data: { ...NO_SERVICE, ...WEB } }, [], 'data'],
  ])('names the workload of a stack %s', async (_, applied, now, stacks, user) => {
    const project = (await new Project().install(applied)).define(now);
    expect(needs(await project.run(plan, { stacks }))).toEqual(namesWeb('Service/db', user));
  });

  test("names the workload of another project's stack, as a destroy does", async () => {
    const project = await new Project().install({ data: DB });
    await new Project(project.cluster).define({ front: WEB }, { name: 'other' }).succeed(apply);
    project.define({ data: NO_SERVICE });
    expect(needs(await project.run(plan))).toEqual(namesWeb('Service/db', 'front'));
    expect(needs(await project.run(plan, { destroy: true }))).toHaveLength(2);
  });

  const BOUND = {
    'Deployment/web': { pod: { serviceAccountName: 'web' } },
    'RoleBinding/web': {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'reader' },
      subjects: [{ kind: 'ServiceAccount', name: 'web' }],
    },
  };
  test.each([
    ['Role/reader', BOUND],
    ['Service/any', { 'Deployment/web': { annotations: { 'kplan.dev/depends-on': 'Service/any' } } }],
    ['Deployment/db', { ...WEB, 'Service/db': DB['Service/db'] }],
  ])('names the workload that needs %s', async (id, front) => {
    const project = (await new Project().install({ data: objects('ConfigMap/a', id), front })).define({
      data: A,
      front,
    });
    expect(needs(await project.run(plan, { stacks: ['data'] }))).toEqual(namesWeb(id, 'front'));
  });

  test.each([
    ['the workload no longer needs it', { data: NO_SERVICE, front: objects('Deployment/web') }],
    ['the workload goes too', { data: NO_SERVICE, front: B }],
    ['it moves', { data: NO_SERVICE, front: { ...WEB, 'Service/db': DB['Service/db'] } }],
    ['another backend takes its place', { data: { 'StatefulSet/db': {}, 'Service/db': DB['Service/db'] }, front: WEB }],
  ])('says nothing if %s', async (_, now) => {
    const project = (await new Project().install({ data: DB, front: WEB })).define(now);
    expect(needs(await project.run(plan))).toEqual([]);
  });
});

describe('a hint', () => {
  const hintsOf = (result) => warningsOf(result).map(({ hint }) => hint);
  const NO_DESTROY = [expect.not.stringContaining('destroy')];

  test('names a destroy for a dropped stack only once all the sources have been read', async () => {
    const project = (await new Project().install({ a: A, b: B, old: X })).define({ a: A, b: B });
    expect(hintsOf(await project.run(plan))).toEqual([expect.stringContaining('kplan destroy --stack old')]);
    expect(hintsOf(await project.run(plan, { stacks: ['a'] }))).toEqual(NO_DESTROY);
    expect(hintsOf(await project.run(plan, { destroy: true }))).toEqual(NO_DESTROY);
  });

  test.each([{ namespace: 'default' }, { stateNamespace: 'default', adopt: true }])(
    'is not given for the same file applied with %j',
    async (flags) => {
      const project = await new Project().install({ a: objects('Job/a') });
      project.put('a.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}');
      expect(hintsOf(await project.run(plan, flags))).toEqual([]);
    },
  );

  test('names no destroy for a namesake of the project', async () => {
    const { cluster } = await new Project().install({ a: A });
    const namesake = new Project(cluster).define({ b: B });
    expect(hintsOf(await namesake.run(plan))).toEqual(NO_DESTROY);
    expect(hintsOf(await namesake.run(plan, { namespace: 'default' }))).toEqual([]);
  });

  test('names no destroy for a renamed stack', async () => {
    const project = (await new Project().install({ a: X })).define({ b: X });
    const hints = hintsOf(await project.succeed(apply, { adopt: true }));
    expect([hints, hints]).toEqual([NO_DESTROY, [expect.stringContaining('kplan forget --stack a')]]);
  });

  test('names no destroy for a stack that needs the one to be destroyed', async () => {
    const project = await new Project().install({
      a: A,
      b: { 'ConfigMap/b': { annotations: { 'kplan.dev/depends-on': 'cm/a' } } },
    });
    await expect(project.run(destroy, { stacks: ['a'] })).rejects.toMatchObject({
      diagnostics: [{ code: 'stack-needed', hint: NO_DESTROY[0] }],
    });
  });

  test('is not given for a stack that stays while another goes back', async () => {
    const project = await new Project().install({ a: A, b: B });
    project.cluster.jobs = 'fail';
    const shown = [];
    await project
      .define({ a: { ...A, ...objects('Job/bad') }, b: B })
      .run(apply, { rollbackOnFailure: true, onPlan: (plans) => shown.push(hintsOf(plans)) });
    expect(shown).toEqual([[], []]);
  });
});
