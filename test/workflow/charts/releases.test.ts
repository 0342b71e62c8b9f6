// Each chart of a stack is installed, upgraded and uninstalled by itself, with its own hooks.
import { expect, test } from 'vitest';
import { apply, destroy } from '../../../src/index.js';
import { ChartProject, hook, object, settings } from './chart-project.js';

const OCCASIONS = ['pre-install', 'post-upgrade', 'pre-delete', 'post-delete'];
const withHooks = (name) => settings(name) + OCCASIONS.map((when) => hook(`Job/${name}-${when}`, when)).join('');
const two = (context) => new ChartProject(context).chart('a', withHooks('a')).chart('b', withHooks('b'));
const hooksOf = ({ steps }) =>
  steps.flatMap(({ action, resource }) => (action === 'run' ? resource.split('/')[2] : []));

test('a chart that is added, changed or taken out runs its own hooks and no other', async (context) => {
  const project = two(context);
  expect(hooksOf(await project.use('a').apply())).toEqual(['a-pre-install']);
  expect(hooksOf(await project.use('a', 'b').apply())).toEqual(['b-pre-install']);
  expect(hooksOf(await project.use('a', { chart: 'b', set: { v: 2 } }).apply())).toEqual(['b-post-upgrade']);
  expect((await project.use('a').apply({ prune: false })).done).toEqual([]);
  expect((await project.plan({ destroy: true })).codes).toEqual(['hooks-skipped']);

  const removal = await project.apply();
  expect(removal.releases).toMatchObject([{ release: 'shop/b', action: 'uninstall' }]);
  expect(removal.done.filter((id) => /destroy|ConfigMap/.test(id))).toEqual([
    'pre-destroy:Job/b-pre-delete',
    'delete:ConfigMap/b',
    'post-destroy:Job/b-post-delete',
  ]);
  expect([...project.cluster.objects.keys()].filter((id) => /\/b(-|$)/.test(id))).toEqual([]);
  expect(await project.plan()).toMatchObject({ done: [], releases: undefined });
  expect((await project.record('s')).entries.filter(({ release }) => release !== 'shop/a')).toEqual([]);
  expect(hooksOf(await project.use('a', 'b').plan())).toEqual(['b-pre-install']);
});

test('a release that succeeded is installed although another failed, and a failed uninstall is taken up again', async (context) => {
  const project = two(context)
    .chart('a', settings('a') + hook('ConfigMap/first', 'pre-install'))
    .use('a', 'b');
  project.cluster.jobs = 'fail';
  expect((await project.run(apply)).outcome).toBe('failed');
  project.cluster.jobs = 'succeed';
  const retry = await project.use({ chart: 'a', set: { v: 2 } }, 'b').apply();
  expect(retry.releases.map(({ action }) => action)).toEqual(['upgrade', 'install']);

  project.cluster.jobs = 'fail';
  expect((await project.use({ chart: 'a', set: { v: 2 } }).run(apply)).outcome).toBe('failed');
  expect(project.live('ConfigMap/b')).toBeDefined();
  project.cluster.jobs = 'succeed';
  expect(hooksOf(await project.apply())).toEqual(['b-pre-delete', 'b-post-delete']);
});

test.for([
  ['another release name', { chart: 'a', release: 'renamed' }],
  ['a plain file', { path: 'a.yaml' }],
])('no delete hook runs when the objects go on under %s', async ([, source], context) => {
  const project = two(context);
  await project.use('a').apply();
  project.put('a.yaml', object('ConfigMap/a', 'data: {v: "1"}'));
  const moved = await project.use(source).apply();
  expect(moved.codes).toEqual(['hooks-skipped']);
  expect(moved.done.filter((id) => /destroy|pre-apply/.test(id))).toEqual([]);
  expect(project.deleted()).not.toContain('ConfigMap/a');
});

test('a hook that a later rendering lacks stays until its release goes', async (context) => {
  const template = `${settings('a')}{{ if .Release.IsInstall }}\n${hook('Secret/first', 'pre-install')}{{ end }}`;
  const project = two(context).chart('a', template);
  await project.use('a', 'b').apply();
  expect((await project.use({ chart: 'a', set: { v: 2 } }, 'b').apply()).done).toEqual(['ConfigMap/a']);
  expect((await project.plan()).done).toEqual([]);
  expect((await project.use('b').plan()).done).toEqual(['delete:ConfigMap/a', 'delete:Secret/first']);
});

test('an object that is a hook too is there for the hooks of an install and of a destroy', async (context) => {
  const job = 'spec: {template: {spec: {serviceAccountName: app, containers: [{name: a, image: a}]} } }';
  const when = 'pre-install,post-delete';
  const template = object('ServiceAccount/app') + hook('ServiceAccount/app', when) + hook('Job/work', when, job);
  const project = new ChartProject(context).chart('a', template).use('a');
  expect((await project.apply()).done).toEqual(['ServiceAccount/app', 'pre-apply:Job/work']);
  expect((await project.plan()).done).toEqual([]);
  const [{ steps }] = (await project.succeed(destroy)).plans;
  expect(steps.map(({ id }) => id)).toEqual([
    'post-destroy:ServiceAccount/shop/app',
    'post-destroy:Job.batch/shop/work',
  ]);
  expect(project.live('ServiceAccount/app')).toBeUndefined();
});

test.for([
  ['pre-delete', []],
  ['post-install', []],
  ['post-delete', ['missing-reference']],
])('a destroy warns of a %s hook only if its account is gone when it runs', async ([when, codes], context) => {
  const job = 'spec: {template: {spec: {serviceAccountName: app, containers: [{name: a, image: a}]} } }';
  const project = new ChartProject(context).chart('a', object('ServiceAccount/app') + hook('Job/work', when, job));
  await project.use('a').apply();
  expect((await project.plan({ destroy: true })).codes).toEqual(codes);
});

test('an upgrade keeps a hook ServiceAccount, and warns of a needed hook that will not run', async (context) => {
  const account = hook('ServiceAccount/app', 'pre-install,pre-upgrade');
  const project = new ChartProject(context).chart('a', account + settings('a')).use('a');
  await project.apply();
  const { uid } = project.live('ServiceAccount/app').metadata;
  const web = object(
    'Deployment/web',
    'spec: {template: {spec: {containers: [{name: a, envFrom: [{secretRef: {name: late} }]}]} } }',
  );
  const upgrade = await project.chart('a', account + web + hook('Secret/late', 'pre-install')).apply();
  expect(upgrade.warnings).toMatchObject([
    { code: 'hook-not-run', message: expect.stringContaining('Secret/shop/late') },
  ]);
  expect(project.live('ServiceAccount/app').metadata.uid).toBe(uid);
});

test('two sources with one release name each have their own rendering', async (context) => {
  const project = new ChartProject(context).chart('a', settings('a-{{ .Values.v }}'));
  await project.use('a', { chart: 'a', set: { v: 2 } }).apply();
  const calls = project.helmCalls();
  expect([(await project.plan()).done, project.helmCalls()]).toEqual([[], calls]);
});

test("a release's Namespace goes after its delete hooks, and takes their objects along", async (context) => {
  const hooks = hook('ConfigMap/first', 'pre-delete') + hook('Job/last', 'post-delete');
  const project = two(context).chart('a', object('Namespace/own') + settings('a') + hooks);
  await project.use({ chart: 'a', namespace: 'own' }, 'b').apply();
  await project.use('b').apply();
  expect(project.deleted()).toContain('Namespace/own');
});
