// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are kplan's placeholders
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serveChart } from '../support/chart-server.js';
import { sopsKey, tools } from '../support/tools.js';
import { inOrder } from './support/events.js';
import { folder } from './support/harness.js';
import { blockYaml, configMap, deployment, job, kettleCrd, secret } from './support/objects.js';
import { newProject } from './support/projects.js';
import { refused, succeeded } from './support/stack.js';

const CHART = 'apiVersion: v2\nname: kitchen\nversion: 1.0.0\n';

test.concurrent('a chart from a repository runs its hooks in their phases, and its CRD is upgraded', async (context) => {
  tools(context, 'helm');
  const project = await newProject('chart');
  const group = `${project.ns}.example.com`;
  const phases = ['pre', 'post'].flatMap((when) => ['install', 'upgrade', 'delete'].map((what) => `${when}-${what}`));
  const hooks = [...phases, 'test'].map((phase) =>
    job(phase, {
      metadata: { annotations: { 'helm.sh/hook': phase, 'helm.sh/hook-delete-policy': 'hook-succeeded' } },
    }),
  );
  const version = (spec) => {
    const properties = Object.fromEntries(Object.keys(spec).map((key) => [key, { type: 'string' }]));
    const dir = folder({
      'kitchen/Chart.yaml': CHART,
      'kitchen/crds/kettle.yaml': blockYaml(kettleCrd(group, { v1: { spec: { type: 'object', properties } } })),
      'kitchen/templates/hooks.yaml': blockYaml(hooks),
      'kitchen/templates/kettle.yaml': blockYaml([
        { apiVersion: `${group}/v1`, kind: 'Kettle', metadata: { name: 'main' }, spec },
      ]),
    });
    return join(dir, 'kitchen');
  };
  const server = await serveChart('kitchen', {
    '1.0.0': version({ size: 'big' }),
    '2.0.0': version({ size: 'big', tea: 'green' }),
  });
  context.onTestFinished(server.close);
  const jobs = ({ ran }) => ran.filter((id) => id.startsWith('Job/'));

  project.define({ kitchen: { sources: [{ helm: { chart: 'kitchen', repo: server.url, version: '1.0.0' } }] } });
  const install = await project.apply();
  expect(new Set(jobs(install))).toEqual(new Set(['Job/pre-install', 'Job/post-install']));
  inOrder(
    install.story,
    'succeeded Job/pre-install',
    'started Kettle/main',
    'succeeded Kettle/main',
    'started Job/post-install',
  );
  expect(await project.pending()).toEqual({});

  project.define({
    kitchen: { sources: [{ helm: { chart: `${server.oci}/kitchen`, version: '2.0.0', plainHttp: true } }] },
  });
  const upgrade = await project.apply();
  expect(new Set(jobs(upgrade))).toEqual(new Set(['Job/pre-upgrade', 'Job/post-upgrade']));
  inOrder(
    upgrade.story,
    'succeeded Job/pre-upgrade',
    'started Kettle/main',
    'succeeded Kettle/main',
    'started Job/post-upgrade',
  );
  expect((await project.get(`kettles.${group}`, 'main')).spec).toEqual({ size: 'big', tea: 'green' });

  // A destroy needs only the record.
  server.close();
  const { story } = await project.destroy();
  inOrder(story, 'succeeded Job/pre-delete', 'started Kettle/main', 'succeeded Kettle/main', 'started Job/post-delete');
  expect(await project.cluster.get('crd', `kettles.${group}`)).toBeUndefined();
});

test.concurrent("a chart sees the cluster's version and the kinds that the same plan brings", async (context) => {
  tools(context, 'helm');
  const template = `apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data:
  version: {{ .Capabilities.KubeVersion.Version }}
  kettles: "{{ .Capabilities.APIVersions.Has (print .Release.Namespace ".example.com/v1/Kettle") }}"`;
  const project = await newProject('sees', { 'c/Chart.yaml': CHART, 'c/templates/a.yaml': template });
  project.define({ chart: { sources: ['c'] }, crds: [kettleCrd(`${project.ns}.example.com`)] });
  await project.apply();
  const { gitVersion } = JSON.parse(await project.cluster.kubectl(['get', '--raw', '/version']));
  const { data } = await project.get('configmap', 'seen');
  expect([data.version.split('+')[0], data.kettles]).toEqual([gitVersion.split('+')[0], 'true']);
  await project.destroy();
});

test.concurrent('with no kplan.yaml, variables reach an overlay, leave scripts alone and add no structure', async (context) => {
  tools(context, 'kustomize');
  const script = 'cd ${HOME} && echo $${note} ${1:-x}\n';
  const web = deployment('web', { image: 'sandbox/web:${tag}' });
  const project = await newProject('vars', {
    'o/kustomization.yaml': 'resources: [a.yaml]\nnamePrefix: my-',
    'o/a.yaml': blockYaml([
      configMap('settings', { script, note: '${note}', tag: '${tag}' }),
      { ...web, spec: { ...web.spec, replicas: '${count:int}' } },
    ]),
    'vars.yaml': 'tag: 1.10\ncount: 1',
  });
  const note = 'one\nevil: true\n---\nkind: Secret';
  const flags = ['--stack', 'vars', '--var-file', 'vars.yaml', '--var', `note=${note}`, '--var', 'count=2'];
  await project.apply('-k', 'o', ...flags);
  expect((await project.get('configmap', 'my-settings')).data).toEqual({
    script: script.replace('$$', '$'),
    note,
    tag: '1.10',
  });
  const { spec } = await project.get('deployment', 'my-web');
  expect([spec.replicas, spec.template.spec.containers[0].image]).toEqual([2, 'sandbox/web:1.10']);
  expect(await project.pending('o', ...flags)).toEqual({});
});

test.concurrent('a renderer that fails, prints nothing or is missing stops the run, and nothing is pruned', async (context) => {
  tools(context, 'helm', 'kustomize');
  const project = await newProject('fails', {
    'c/Chart.yaml': CHART,
    'c/templates/a.yaml': blockYaml(configMap('of-chart', {})),
    'o/kustomization.yaml': 'resources: [a.yaml]',
    'o/a.yaml': blockYaml(configMap('of-overlay', {})),
    'plain.yaml': blockYaml(configMap('plain', {})),
  });
  const stack = { sources: ['plain.yaml', { helm: 'c' }, { kustomize: 'o' }] };
  project.define({ mixed: stack, other: [configMap('other', {}), configMap('leaving', {})] });
  await project.apply();
  project.define({ mixed: stack, other: [configMap('other', {})] });
  const writes = project.watchWrites();
  const apply = async (env = {}) =>
    refused(await project.cluster.kplan(['apply', '--yes', '-n', project.ns], { cwd: project.cwd, env }));

  project.put('c/templates/a.yaml', '{{ fail "set a licence key" }}');
  expect(await apply({ PATH: project.cwd })).toMatch(/helm is needed[\s\S]*kustomize or kubectl is needed/);
  project.put('o/kustomization.yaml', 'resources: [gone.yaml]');
  expect(await apply()).toMatch(/set a licence key[\s\S]*gone\.yaml/);
  project.put('c/templates/a.yaml', '');
  project.put('o/kustomization.yaml', 'resources: []');
  expect(await apply()).toMatch(/helm printed no objects[\s\S]*kustomize printed no objects/);
  expect(writes()).toEqual([]);
});

test.concurrent('a Secret that SOPS encrypted reaches the cluster, and neither the screen nor the disk', async (context) => {
  const { encrypt, env } = sopsKey(context);
  const home = folder();
  const sealed = encrypt(blockYaml(secret('login', { password: 'hunter2-x' })));
  const project = await newProject('sops', { 'k/login.yaml': sealed }, { ...env, HOME: home, TMPDIR: home });
  const plan = succeeded(await project.kplan('plan', 'k', '--stack', 'sops', '--out', 'saved.plan'));
  const run = await project.apply('--plan', 'saved.plan');
  expect((await project.get('secret', 'login')).data).toEqual({ password: btoa('hunter2-x') });
  const files = [home, project.cwd]
    .flatMap((dir) => readdirSync(dir, { recursive: true, withFileTypes: true }))
    .flatMap((entry) => (entry.isFile() ? readFileSync(join(entry.parentPath, entry.name), 'utf8') : []));
  expect([plan.all, run.all, ...files].join()).not.toMatch(new RegExp(`hunter2|${btoa('hunter2-x')}`));
});
