import { expect, test } from 'vitest';
import { readSources } from '../../src/load/index.js';
import { formatDiagnostics } from '../../src/ui/diagnostics.js';
import { serveChart } from '../support/chart-server.js';
import { sopsKey, tools } from '../support/tools.js';
import { tree } from '../support/tree.js';
import { plain } from '../ui/samples.js';

async function errorOf(files, source: object = { type: 'path', path: 'app' }, env = {}) {
  const host = { cwd: tree(files), env: { PATH: process.env.PATH, HOME: tree(), ...env } };
  const { diagnostics } = await readSources([source], { host, namespace: 'shop', stack: 's', variables: {} });
  expect(diagnostics.map(({ code }) => code)).toEqual(['renderer-failed']);
  const text = formatDiagnostics(diagnostics, plain);
  expect(text).not.toMatch(/canary|Y2FuYXJ5|99 97 110/);
  return text;
}

const HEAD = 'apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n';
const generator = (fields: string) => `secretGenerator:\n- name: s\n  ${fields}\n`;
const replacing = (source: string) =>
  `replacements: [{source: {kind: Secret, ${source}}, targets: [{select: {kind: Secret}, fieldPaths: [a]}]}]\n`;
const SPLIT = 'options: {delimiter: ":", index: 3}';

test.for([
  [generator('literals:\n  - p=canary\n  - "t: canary"'), '', /expected key=value[\s\S]*base.kustomization.yaml:5/],
  [generator('literals: [p=canary, "canary\\ncanary"]'), '', /expected key=value/],
  [generator('files:\n  - f\n  - p=canary'), '', /no such file[\s\S]*base.kustomization.yaml:5/],
  [generator('files: ["p=/canary/x]: canary\\ncanary"]'), '', /names no file/],
  [generator('files: [p=canary==]'), '', /names no file/],
  [generator('envs: [p=canary]'), '', /env source files/],
  [
    'generators: [f]',
    '{apiVersion: builtin, kind: SecretGenerator, metadata: {name: s}, files: [canary=]}',
    /base.f:1/,
  ],
  ['configMapGenerator: [{name: c, files: [app.conf]}]', '', /\[app.conf\].*no such file/],
  [generator('p=canary: x'), '', /unknown field "p=/],
  [generator('envs: [f]'), Buffer.from('p=canary\xff', 'latin1'), /\[f\].*invalid utf8/],
  [generator('envs: [f]'), 'p: canary\np: canary\n', /repeats the key/],
  [generator('files: [p=f]') + replacing(`fieldPath: data.p, ${SPLIT}`), 'canary', /out of bounds/],
  [
    'generators: [f]',
    'apiVersion: builtin\nkind: SecretGenerator\nmetadata: {name: s}\nliterals: [canary]',
    /base.f:4/,
  ],
  [`resources: [f]\n${replacing('fieldPath: stringData.p.q')}`, `${HEAD}  p: canary`, /wrong node kind/],
  ['resources: [f]', `${HEAD}  p: *canary`, /unknown anchor.*File: f/],
  ['resources: [f]', `${HEAD}  p: {{canary}}`, /invalid map key/],
  ['resources: [f]', `${HEAD}  p: !!int canary`, /cannot decode/],
  ['patches: [{patch: "kind: Secret\\n\\nstringData: {p: canary}"}]', '', /unable to parse SM or JSON patch/],
  [`patches: [{target: {name: db}, patch: "{path: /data/p, value: ${'canary '.repeat(30)}}"}]`, '', /name: db/],
  ['patches: [{patch: "- {op: add, path: /data/p, value: canary}"}]', '', /must specify a target/],
  ['patchesStrategicMerge: ["kind: Secret\\nstringData: {p: canary}"]', '', /PatchStrategicMerge/],
] as const)('Kustomize quotes no secret of a base with %j', async ([kustomization, f, cause], context) => {
  tools(context, 'kustomize');
  const files = { 'app/kustomization.yaml': 'resources: [../base]', 'base/kustomization.yaml': kustomization };
  expect(await errorOf({ ...files, 'base/f': f })).toMatch(cause);
});

test('Kustomize quotes no secret of a component', async (context) => {
  tools(context, 'kustomize');
  const component = `kind: Component\n${generator('envs: [f]')}`;
  const files = { 'app/kustomization.yaml': 'components: [c]', 'app/c/kustomization.yaml': component };
  expect(await errorOf({ ...files, 'app/c/f': 'canary\ncanary\n' })).toMatch(/repeats the key/);
});

const CHART = { 'app/Chart.yaml': 'apiVersion: v2\nname: mysql\nversion: 1.0.0\n' };

test.for([
  ['{{ .Values.p }}', { p: '*canary' }, /s\.yaml.*unknown anchor/],
  ['*canary', {}, /s\.yaml.*unknown anchor/],
  ['{{ tpl .Values.p . }}', { p: 'a"{{canary' }, /s\.yaml.*not defined/],
  ['{{ range .Values.p }}{{ end }}', { p: 'canary-1' }, /can't iterate/],
  ['{{ fail (print "bad " .Values.db.password) }}', { db: { password: 'canary' } }, /s\.yaml.*bad/],
  ['{{ fail (b64enc .Values.token) }}', {}, /s\.yaml/],
  [
    '{{ fail (print "no " .Values.mode) }}',
    { mode: 'cluster', auth: 'mysql' },
    /mysql\/templates\/s\.yaml.*no cluster/,
  ],
] as const)('Helm quotes no secret for %s with %j', async ([template, set, cause], context) => {
  tools(context, 'helm');
  const files = { ...CHART, 'app/values.yaml': 'token: canary', 'app/templates/s.yaml': `${HEAD}  p: ${template}\n` };
  expect(await errorOf(files, { type: 'helm', chart: 'app', values: [], set })).toMatch(cause);
});

test('Helm quotes no value that its schema refuses', async (context) => {
  tools(context, 'helm');
  const files = { ...CHART, 'app/values.schema.json': '{"properties":{"p":{"pattern":"^x"}}}', v: 'p: my canary' };
  expect(await errorOf(files, { type: 'helm', chart: 'app', values: ['v'] })).toMatch(/not match pattern '\^x'/);
});

test("a failed pull shows no credential of the repository's URL", async (context) => {
  tools(context, 'helm');
  const server = await serveChart('web', {});
  context.onTestFinished(server.close);
  const sources = [
    { chart: 'web', repo: `${server.url}/none?token=canary` },
    { chart: `${server.url}/none.tgz?a=b&token=canary` },
    { chart: 'web', repo: server.url.replace('//', '//me:canary/x@') },
    { chart: 'web', repo: server.oci.replace('//', '//me:canary@'), plainHttp: true },
  ];
  for (const source of sources)
    expect(await errorOf({}, { type: 'helm', values: [], ...source })).toMatch(/could not fetch.*127\.0\.0\.1/s);
});

test('SOPS quotes no value that was added in plain text', async (context) => {
  const { encrypt, env } = sopsKey(context);
  const edited = encrypt(`${HEAD}  p: x\n`, ['--encrypted-regex=^stringData$']).replace(/^( +)p:/m, '$1q: canary\n$&');
  expect(await errorOf({ 'app/s.yaml': edited }, undefined, env)).toMatch(/app\/s\.yaml.*does not match sops/s);
});
