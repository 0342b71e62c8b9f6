// A release whose objects come from, or go on under, another release, source or stack.
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { apply } from '../../../src/index.js';
import { watch } from '../../../src/watch/index.js';
import { forget } from '../../../src/workflow/forget.js';
import { rollback } from '../../../src/workflow/rollback.js';
import { ChartProject, hook, object, settings } from './chart-project.js';

const hooks = (name) => ['pre-install', 'pre-delete'].map((when) => hook(`Job/${name}-${when}`, when)).join('');
const password = (name) => object(`Secret/${name}`, 'stringData: {password: "{{ randAlphaNum 16 }}"}');
const WEB = object('Deployment/web', 'spec: {template: {spec: {containers: [{name: a, image: a}]} } }');
const hooksOf = ({ steps }) =>
  steps.flatMap(({ action, resource }) => (action === 'run' ? resource.split('/')[2] : []));
const two = (context) => new ChartProject(context).chart('a', WEB + hooks('a')).chart('b', settings('b'));

test('a watcher that installs a chart leaves a rendering that stands', async (context) => {
  const project = new ChartProject(context).chart('a', password('auth')).use('a');
  const stop = new AbortController();
  const onEvent = ({ type }) => type === 'run.finished' && stop.abort();
  await project.run(watch, { heal: true, signal: stop.signal, onEvent });
  expect(await project.plan()).toMatchObject({ done: [], releases: undefined });
});

test('no delete hook runs for a release whose objects were forgotten', async (context) => {
  const project = two(context);
  await project.use('a', 'b').apply();
  await project.succeed(forget, { targets: ['Deployment.apps/shop/web'] });
  const removal = await project.use('b').apply();
  expect([hooksOf(removal), removal.codes]).toEqual([[], ['hooks-skipped']]);
});

test('no delete hook runs for objects that went to a plain file in an earlier run', async (context) => {
  const project = two(context);
  await project.use('a').apply();
  project.put('a.yaml', WEB);
  await project.use({ path: 'a.yaml' }).apply({ prune: false });
  expect(hooksOf(await project.apply())).toEqual([]);
});

test('no install hook runs for a stack that was forgotten', async (context) => {
  const project = two(context);
  await project.use('a').apply();
  await project.succeed(forget);
  expect(hooksOf(await project.plan())).toEqual([]);
});

test('a rollback across a renaming runs no install hook', async (context) => {
  const project = two(context);
  await project.use('a').apply();
  await project.use({ chart: 'a', release: 'renamed' }).apply();
  expect(hooksOf((await project.succeed(rollback)).plans[0])).toEqual([]);
});

test('a rollback to a revision from before releases uninstalls none', async (context) => {
  const project = new ChartProject(context).chart('a', settings('a') + hooks('a'));
  project.put('rendered.yaml', project.template('a'));
  await project.use({ path: 'rendered.yaml' }).apply();
  await project.use({ chart: 'a', set: { v: 2 } }).apply();
  expect((await project.succeed(rollback)).plans[0].releases).toBeUndefined();
  expect((await project.plan()).releases).toMatchObject([{ action: 'upgrade' }]);
});

test('a release that shares an object with another is installed all the same', async (context) => {
  const project = new ChartProject(context);
  for (const name of ['a', 'b']) project.chart(name, settings('shared') + settings(name) + hooks(name));
  await project.use('a').apply();
  expect(hooksOf(await project.use('b', 'a').plan())).toEqual(['b-pre-install']);
});

test('of two sources with one release name, either keeps its password when the other goes', async (context) => {
  const project = new ChartProject(context).chart('a', password('auth-{{ .Values.v }}'));
  await project.use('a', { chart: 'a', set: { v: 2 } }).apply();
  expect((await project.use({ chart: 'a', set: { v: 2 } }).plan()).done).toEqual(['delete:Secret/auth-1']);
});

test('a release that is renamed or moves keeps the Secrets that only an install makes', async (context) => {
  const template = `${WEB}{{ if .Release.IsInstall }}\n${hook('Secret/first', 'pre-install')}{{ end }}
{{ if not (lookup "v1" "Secret" "shop" "auth") }}\n${password('auth')}{{ end }}`;
  const project = two(context).chart('a', template).chart('c', settings('c'));
  const define = (s, t) => {
    const sources = (charts) => ({ sources: charts.map((helm) => ({ helm })) });
    project.put('kplan.yaml', stringify({ version: 1, name: 'test', stacks: { s: sources(s), t: sources(t) } }));
    return project.succeed(apply);
  };
  await define([{ chart: 'a', release: 'old' }, 'b'], ['c']);
  await define(['a', 'b'], ['c']);
  await define(['b'], ['a', 'c']);
  expect(project.deleted()).toEqual([]);
  await define(['b'], [{ chart: 'a', set: { v: 2 } }, 'c']);
  expect(project.deleted()).not.toContain('Secret/first');
});

test('a saved plan runs a delete hook that is a Secret', async (context) => {
  const project = two(context).chart(
    'a',
    settings('a') + hook('Secret/last', 'pre-delete', 'stringData: {a: hunter2}'),
  );
  await project.use('a', 'b').apply();
  await project.use('b').plan({ out: 'p' });
  expect((await project.apply({ plan: 'p' })).done).toContain('pre-destroy:Secret/last');
});

test('a release that comes back after its objects were deleted is installed, although its uninstall failed', async (context) => {
  const project = two(context).chart(
    'a',
    settings('a') + hook('Job/init', 'pre-install') + hook('Job/last', 'post-delete'),
  );
  await project.use('a', 'b').apply();
  project.cluster.jobs = 'fail';
  expect((await project.use('b').run(apply)).outcome).toBe('failed');
  expect(hooksOf(await project.use('a', 'b').plan())).toEqual(['init']);
});
