// Several releases on one cluster. test/workflow/shared-crds.test.ts has the rest of the rules for `crds/`.
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { tools } from '../support/tools.js';
import { inOrder } from './support/events.js';
import { blockYaml, configMap, job, kettleCrd, object, server } from './support/objects.js';
import { newProject } from './support/projects.js';
import { unique } from './support/stack.js';

const chart = (name, files) => ({
  [`${name}/Chart.yaml`]: stringify({ apiVersion: 'v2', name, version: '1.0.0' }),
  ...Object.fromEntries(Object.entries(files).map(([path, objects]) => [`${name}/${path}`, blockYaml(objects)])),
});
const stackOf = (...charts) => ({ sources: charts.map((name) => ({ helm: { chart: `./${name}` } })) });

function crdWith(group, ...fields) {
  const properties = Object.fromEntries(fields.map((field) => [field, { type: 'string' }]));
  return kettleCrd(group, { v1: { spec: { type: 'object', properties } } });
}

/** A project of its own, whose chart has the CRD with these fields and an object that sets them. */
async function releaseWith(group, ...fields) {
  const spec = Object.fromEntries(fields.map((field) => [field, 'set']));
  const kettle = object(`${group}/v1`, 'Kettle', 'own', { spec });
  const files = { 'crds/kettle.yaml': [crdWith(group, ...fields)], 'templates/kettle.yaml': [kettle] };
  const project = await newProject('crds', chart('kitchen', files));
  project.define({ app: stackOf('kitchen') });
  const crd = () => project.cluster.get('crd', `kettles.${group}`);
  return { ...project, crd };
}

test.concurrent('two stacks share the newer CRD of their charts, and the last removes it', async (context) => {
  tools(context, 'helm');
  const group = `${unique('shared')}.test`;
  const [older, newer] = await Promise.all([releaseWith(group, 'size'), releaseWith(group, 'size', 'colour')]);
  await older.apply();
  await newer.apply();
  expect(await Promise.all([older.pending(), newer.pending()])).toEqual([{}, {}]);
  expect((await newer.get(`kettles.${group}`, 'own')).spec).toEqual({ size: 'set', colour: 'set' });
  await newer.destroy();
  expect(await older.get(`kettles.${group}`, 'own')).toBeDefined();
  await older.destroy();
  expect(await older.crd()).toBeUndefined();
});

test.concurrent('a newer CRD that was there before is not written to, and outlasts the stack', async (context) => {
  tools(context, 'helm');
  const group = `${unique('before')}.test`;
  const release = await releaseWith(group, 'size');
  const input = blockYaml([crdWith(group, 'size', 'colour')]);
  await release.cluster.kubectl(['create', '-f', '-'], { input });
  await release.apply();
  await release.destroy();
  const { metadata } = await release.crd();
  expect([metadata.generation, metadata.labels, metadata.deletionTimestamp]).toEqual([1, undefined, undefined]);
  await release.cluster.kubectl(['delete', 'crd', metadata.name]);
});

test.concurrent("a pre-install hook waits for another chart's database", async (context) => {
  tools(context, 'helm');
  const metadata = { annotations: { 'helm.sh/hook': 'pre-install' } };
  const project = await newProject('releases', {
    ...chart('db', { 'templates/all.yaml': server('db') }),
    ...chart('web', { 'templates/all.yaml': [job('migrate', { metadata, env: { DB_HOST: 'db' } }), configMap('web')] }),
  });
  project.define({ app: stackOf('web', 'db') });
  const { story } = await project.apply();
  inOrder(story, 'succeeded Deployment/db', 'started Job/migrate', 'succeeded Job/migrate', 'started ConfigMap/web');
});
