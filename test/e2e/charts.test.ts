// Charts on the real server. test/workflow/charts has the rest of a release's life, and beside-helm.test.ts the comparison.
import { expect, test } from 'vitest';
import { tools } from '../support/tools.js';
import { newProject } from './support/projects.js';
import { succeeded } from './support/stack.js';

const TEMPLATE = `
{{- $old := lookup "v1" "Secret" .Release.Namespace "auth" }}
apiVersion: v1
kind: Secret
metadata: {name: auth}
data:
  kept: {{ dig "data" "kept" (randAlphaNum 16 | b64enc) $old }}
  anew: {{ randAlphaNum 16 | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data:
  apis: "{{ .Capabilities.APIVersions.Has "policy/v1beta1" }} {{ .Capabilities.APIVersions.Has "policy/v1" }}"
`;
const about = (version) => `apiVersion: v2\nname: web\nversion: ${version}\n`;

test('a chart is rendered through kplan alone, only when it changes, and the plan says what an upgrade does', async (context) => {
  tools(context, 'helm');
  const project = await newProject('chart', {
    'kplan.yaml': 'version: 1\nstacks: {web: {sources: [{helm: web}]}}\n',
    'web/Chart.yaml': about('1.0.0'),
    'web/templates/all.yaml': TEMPLATE,
    'web/templates/NOTES.txt':
      'Log in with {{ dig "data" "kept" "" (lookup "v1" "Secret" .Release.Namespace "auth") | b64dec }}.',
  });
  const { cluster, ns } = project;
  await project.apply();
  const before = (await project.get('secret', 'auth')).data;
  expect((await project.get('configmap', 'seen')).data.apis).toBe('false true');
  expect(succeeded(await project.kplan('plan', '--detailed-exitcode', '--verbose')).stderr).not.toMatch(/\bhelm\b/);

  project.put('web/Chart.yaml', about('1.1.0'));
  const mark = cluster.auditMark();
  const { stdout } = succeeded(await project.kplan('plan', '--out', 'saved'));
  const requests = cluster.auditSince(mark, ns);
  expect(requests.filter(({ name, verb }) => name === 'auth' && verb === 'get').length).toBeGreaterThan(1);
  expect(requests.filter(({ userAgent }) => !userAgent.startsWith('kplan'))).toEqual([]);
  expect(requests.filter(({ verb, dryRun }) => !['get', 'list'].includes(verb) && !dryRun)).toEqual([]);
  expect(stdout).toContain(`upgrade web in ${ns}: web 1.0.0 → 1.1.0`);
  expect(stdout.match(/^ +data\..*/gm)).toEqual([
    '      data.anew: (sensitive) → (sensitive)  (generated anew by the chart)',
  ]);

  const upgrade = await cluster.kplan(['apply', '--plan', 'saved'], { cwd: project.cwd });
  expect(succeeded(upgrade).stdout).toContain('  | Log in with (sensitive).');
  const after = (await project.get('secret', 'auth')).data;
  expect([after.kept === before.kept, after.anew === before.anew]).toEqual([true, false]);
  expect(await project.pending()).toEqual({});
  expect(succeeded(await project.kplan('history')).stdout).toContain('web 1.0.0 → 1.1.0');
});
