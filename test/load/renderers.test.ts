// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are kplan's placeholders
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, onTestFinished, test } from 'vitest';
import { identify, readSources, sourcePaths } from '../../src/load/index.js';
import { serveChart } from '../support/chart-server.js';
import { corpus } from '../support/corpus.js';
import { sopsKey, tools } from '../support/tools.js';
import { tree } from '../support/tree.js';

const map = (name, data = '{}') => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata: ${data}\n`;
const chart = (templates, folder = 'web') => ({
  [`${folder}/Chart.yaml`]: 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  ...Object.fromEntries(Object.entries(templates).map(([name, text]) => [`${folder}/${name}`, text])),
});
const ECHO = chart({ 'templates/echo.yaml': map('echo', '{values: {{ toJson .Values | toJson }} }') });
const helm = (extra = {}) => ({ type: 'helm', chart: 'web', values: [], ...extra });
const path = (path) => ({ type: 'path', path });

async function read(cwd, sources, { env = {}, stdin = undefined, ...context } = {}) {
  const host = { cwd, stdin, env: { PATH: process.env.PATH, HOME: tree(), ...env } };
  const parsed = await readSources(sources, { host, namespace: 'shop', stack: 's', variables: {}, ...context });
  return {
    ...parsed,
    names: parsed.documents.map(({ manifest }) => manifest.metadata?.name),
    data: parsed.documents[0]?.manifest.data,
    codes: parsed.diagnostics.map(({ code }) => code),
    said: JSON.stringify(parsed.diagnostics),
  };
}

describe('a program', () => {
  const overlay = { 'o/kustomization.yaml': 'resources: [a.yaml]', 'o/a.yaml': map('a') };
  const fake = (script) => {
    const cwd = tree({ ...overlay, 'bin/kustomize': `#!/bin/sh\n${script}` });
    return read(cwd, [{ ...path('o'), source: { file: 'kplan.yaml', line: 4 } }], {
      env: { PATH: `${cwd}/bin:/bin:/usr/bin` },
    });
  };

  test.for([
    [overlay, 'kustomize or kubectl is needed to build o, and is not on PATH'],
    [chart({}, 'o'), 'helm is needed to render the chart o, and is not on PATH'],
    [
      { 'o/a.yaml': `${map('a')}sops: {mac: "ENC[AES256_GCM,x]"}` },
      'sops is needed to decrypt o/a.yaml, and is not on PATH',
    ],
  ])('that is missing is named: %#', async ([files, message]) => {
    const cwd = tree(files);
    expect((await read(cwd, [path('o')], { env: { PATH: cwd } })).diagnostics).toMatchObject([{ message }]);
  });

  test('that fails is quoted, and what it printed is not used', async () => {
    const { documents, diagnostics } = await fake('cat o/a.yaml; echo "out of cheese" >&2; exit 3');
    expect(documents).toEqual([]);
    expect(diagnostics).toMatchObject([
      {
        message: 'kustomize could not build o (exit code 3)',
        details: [{ text: 'out of cheese' }],
        source: { line: 4 },
      },
    ]);
  });

  test.for([
    ['cat o/a.yaml; kill -9 $$', ['renderer-failed']],
    ['true', ['renderer-empty']],
    ['echo "# nothing"; echo ---', ['renderer-empty']],
    ['echo "a: ["', ['yaml-syntax']],
    ['cat o/a.yaml; echo deprecated >&2', ['renderer-warning']],
    ['exec cat /dev/zero', ['limit-input-size']],
    ['yes "{}" | head -n 100001', ['limit-objects']],
  ])('that does %j gives %j', async ([script, codes]) => {
    expect((await fake(script)).codes).toEqual(codes);
  });
});

describe('Kustomize', () => {
  const layers = {
    'k/base/kustomization.yaml': 'resources: [a.yaml]',
    'k/base/a.yaml': map('a', '{tag: "${tag}"}'),
    'k/-prod/kustomization.yaml': 'resources: [../base]\nnamePrefix: prod-',
  };

  test.for(['kustomize', 'kubectl'])('is built by %s', async (program, context) => {
    const cwd = tree({ ...layers, [`bin/${program}`]: `->${tools(context, program)[0]}` });
    const options = { env: { PATH: join(cwd, 'bin') }, variables: { tag: '1.10' } };
    for (const type of ['path', 'kustomize']) {
      const result = await read(join(cwd, 'k'), [{ type, path: '-prod' }], options);
      expect(result).toMatchObject({ names: ['prod-a'], data: { tag: '1.10' }, codes: [] });
      expect(result.documents[0].source.file).toBe('-prod (rendered)');
    }
  });

  test('folders that stand alone are built where they are found', async (context) => {
    tools(context, 'kustomize');
    const cwd = tree({
      ...layers,
      'k/-prod/kustomization.yaml': 'resources: [b.yaml]',
      'k/-prod/b.yaml': map('b'),
      'k/c.yaml': map('c'),
    });
    expect(await read(cwd, [path('k')])).toMatchObject({ names: ['b', 'a', 'c'], codes: [] });
  });

  test('a folder that holds a base and its overlay is refused', async () => {
    expect(await read(tree(layers), [path('k')])).toMatchObject({
      names: [],
      diagnostics: [{ code: 'kustomize-base', hint: 'name the one to apply, such as k/-prod' }],
    });
  });

  test("Flux's Kustomization is a manifest, whatever its file is called", async () => {
    const flux =
      'apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec: {path: .}';
    const cwd = tree({ 'k/kustomization.yaml': flux, 'k/a.yaml': map('a') });
    expect(await read(cwd, [path('k')])).toMatchObject({ names: ['a', 'apps'], codes: [] });
  });

  test('what is watched includes bases, values and local subcharts', () => {
    const dependency = 'name: web\ndependencies: [{name: lib, repository: "file://../lib"}]';
    const cwd = tree({ ...layers, 'web/Chart.yaml': dependency, 'lib/Chart.yaml': 'name: lib' });
    const sources = [
      path('k/-prod'),
      path('-'),
      helm({ values: ['v.yaml'] }),
      helm({ chart: 'alias/db', values: ['w.yaml'] }),
    ];
    expect(sourcePaths(sources, cwd).map((found) => found.replace(`${cwd}/`, ''))).toEqual([
      'k/-prod',
      'web',
      'v.yaml',
      'w.yaml',
      'k/base',
      'k/base/a.yaml',
      'lib',
    ]);
  });
});

describe('Helm', () => {
  test.for([
    [helm(), true],
    [path('.'), true],
    [helm({ validate: 'strict' }), undefined],
    [{ ...path('.'), validate: 'strict' }, undefined],
  ] as const)('may have unknown fields unless its source is strict: %j', async ([source, lenient], context) => {
    tools(context, 'helm');
    const { documents } = await read(tree(ECHO), [source]);
    expect(documents.map((document) => document.lenient)).toEqual([lenient]);
  });

  test('gives CRDs and hooks, each placed in its template', async (context) => {
    tools(context, 'helm');
    const hook = map('hook').replace('metadata:', 'metadata:\n  annotations: {helm.sh/hook: pre-install}');
    const files = {
      'crds/c.yaml': `${map('c1')}---\n${map('c2')}`,
      'templates/h.yaml': hook,
      'templates/a.yaml': map('{{ .Release.Name }}.{{ .Release.Namespace }}'),
    };
    const { names, documents, codes } = await read(tree(chart(files, 'charts/x')), [path('charts')]);
    expect([names, codes]).toEqual([['c1', 'c2', 'web.shop', 'hook'], []]);
    expect(documents.map(({ source }) => `${source.file}:${source.line}`)).toEqual([
      'charts/x/crds/c.yaml (rendered):1',
      'charts/x/crds/c.yaml (rendered):7',
      'charts/x/templates/a.yaml (rendered):1',
      'charts/x/templates/h.yaml (rendered):1',
    ]);
  });

  test('merges values as Helm does, with variables in them and not in the output', async (context) => {
    tools(context, 'helm');
    const cwd = tree({
      ...ECHO,
      'web/values.yaml': 'own: ${v}\ngone: 1\na: {x: 0}',
      'a,1.yaml': 'a: {p: 1, q: 1}\nlist: [1, 2]\nkind: List\nitems: []\nflag: no\ntext: ${v}\ncount: ${n:int}',
      'b.yaml': 'a: {q: 2, r: 2}\nlist: [3]\ngone: null',
      'empty.yaml': '# nothing',
    });
    const variables = { v: 'one\n---\ntwo: 2, \u2028\u{1f600}', n: '4' };
    const { data, codes } = await read(
      cwd,
      [helm({ values: ['a,1.yaml', 'b.yaml', 'empty.yaml'], set: { a: { r: '1.10' } } })],
      { variables },
    );
    expect(codes).toEqual([]);
    const expected = {
      own: '${v}',
      a: { x: 0, p: 1, q: 2, r: '1.10' },
      list: [3],
      kind: 'List',
      items: [],
      flag: false,
    };
    expect(JSON.parse(data.values)).toEqual({ ...expected, text: variables.v, count: 4 });
  });

  test.for([
    [{ chart: 'wbe' }, 'path-not-found', 'did you mean web?'],
    [{ values: ['no.yaml'] }, 'path-not-found', 'no.yaml'],
    [{ values: ['list.yaml'] }, 'not-an-object', 'a mapping of values'],
    [{ set: { 'image.tag': '1' } }, 'invalid-project', '{image: {tag: ...}}'],
    [{ set: { stop: true } }, 'renderer-failed', 'set a licence key'],
    [{ release: '--output-dir=out' }, 'renderer-failed', 'release name'],
    [{}, 'renderer-empty', 'nothing is pruned'],
  ])('%j is an error', async ([extra, code, text], context) => {
    tools(context, 'helm');
    const cwd = tree({
      ...chart({ 'templates/a.yaml': '{{ if .Values.stop }}{{ fail "set a licence key" }}{{ end }}' }),
      'list.yaml': '[1]',
    });
    expect(await read(cwd, [helm(extra)])).toMatchObject({ codes: [code], said: expect.stringContaining(text) });
    expect(readdirSync(cwd)).toEqual(['list.yaml', 'web']);
  });

  test('fetches from a repository, a registry or an address, once', async (context) => {
    tools(context, 'helm');
    const cwd = tree(chart({ 'templates/a.yaml': map('{{ .Release.Name }}-{{ .Chart.Version }}') }));
    const server = await serveChart('web', { '2.0.0': join(cwd, 'web'), '2.1.0': join(cwd, 'web') });
    onTestFinished(server.close);
    const fetched = async (extra) => {
      const { names, diagnostics, documents } = await read(cwd, [helm(extra)]);
      expect([diagnostics, documents[0]?.source.file]).toEqual([[], 'web/templates/a.yaml (rendered)']);
      return names;
    };
    expect(await fetched({ repo: server.url, version: '2.0.0' })).toEqual(['web-2.0.0']);
    expect(server.requests).toEqual(['/index.yaml', '/web-2.0.0.tgz']);
    expect(await fetched({ repo: server.url })).toEqual(['web-2.1.0']);
    expect(await fetched({ chart: `${server.oci}/web`, version: '2.0.0', plainHttp: true })).toEqual(['web-2.0.0']);
    expect(await fetched({ repo: server.oci, version: '^2', plainHttp: true, release: 'r' })).toEqual(['r-2.1.0']);
    expect(await fetched({ chart: `${server.url}/web-2.0.0.tgz` })).toEqual(['web-2.0.0']);
    expect(await fetched({ chart: 'web-2.1.0.tgz' })).toEqual(['web-2.1.0']);

    const option = await read(cwd, [helm({ chart: '--help', repo: server.url.replace('//', '//me:hunter2@') })]);
    expect(option.codes).toEqual(['renderer-failed']);
    expect(option.said).toContain('not found');
    expect(option.said).not.toContain('hunter2');
  });

  test('renders podinfo with no warning, though its test Pods have random names', async (context) => {
    tools(context, 'helm');
    const { documents, codes } = await read(corpus(context, 'charts'), [path('podinfo')]);
    expect(codes).toEqual([]);
    expect(identify(documents, { namespace: 'shop' }).resources.map(({ id }) => id)).toEqual([
      'Deployment.apps/shop/podinfo',
      'Service/shop/podinfo',
    ]);
  });
});

describe('SOPS', () => {
  const secret = (name) =>
    `apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\nstringData:\n  cert: |\n    one\n    two\n  password: hunter2-${name}\n`;
  const DATA_ONLY = ['--encrypted-regex=^(data|stringData)$'];

  test('files are decrypted, whole or in part, and keep their own lines', async (context) => {
    const { encrypt, env } = sopsKey(context);
    const list = {
      apiVersion: 'v1',
      kind: 'List',
      items: [{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'd' }, stringData: { password: 'hunter2-d' } }],
    };
    const cwd = tree({
      'k/a.yaml': encrypt(`${secret('a')}---\n${secret('b')}`, DATA_ONLY),
      'k/c.enc.yaml': encrypt(secret('c')),
      'k/d.json': encrypt(JSON.stringify(list), DATA_ONLY, 'json'),
      'k/secrets.yaml': encrypt('password: x'),
    });
    const stdin = Readable.from([Buffer.from(encrypt(secret('e')))]);
    const { documents, codes } = await read(cwd, [path('k'), path('-')], { env, stdin });
    expect(codes).toEqual(['file-skipped']);
    expect(documents.map(({ manifest }) => manifest.stringData.password)).toEqual(
      [...'abcde'].map((name) => `hunter2-${name}`),
    );
    expect(identify(documents, { namespace: 'shop' }).diagnostics).toEqual([]);
    const { line } = documents[1].locate(['stringData', 'password']);
    expect(readFileSync(join(cwd, 'k/a.yaml'), 'utf8').split('\n')[line - 1]).toMatch(/password: ENC/);
  });

  test('a missing key and a file that was tampered with are errors', async (context) => {
    const { encrypt, env } = sopsKey(context);
    const sealed = encrypt(secret('a'), DATA_ONLY);
    const cwd = tree({ 'a.yaml': sealed, 'b.yaml': sealed.replace('name: a', 'name: b') });
    expect(await read(cwd, [path('a.yaml')])).toMatchObject({ names: [], said: expect.stringContaining('data key') });
    const tampered = await read(cwd, [path('b.yaml')], { env });
    expect(tampered).toMatchObject({ names: [], said: expect.stringContaining('MAC mismatch') });
    expect(tampered.said).not.toContain('hunter2');
  });

  test('decrypted values outside a Secret get a warning', async (context) => {
    const { encrypt, env } = sopsKey(context);
    const cwd = tree({
      'a.yaml': encrypt(`${map('a', '{k: v}')}---\napiVersion: v1\nkind: Namespace\nmetadata: {name: x}`, DATA_ONLY),
    });
    expect(await read(cwd, [path('a.yaml')], { env })).toMatchObject({ data: { k: 'v' }, codes: ['sops-not-secret'] });
  });

  test('what is meant to stay encrypted does', async () => {
    const sealed = 'sops:\n  mac: ENC[AES256_GCM,data:x]\n';
    const cwd = tree({
      'a.yaml': map('a', `\n  file: |\n${sealed.replace(/^(?=.)/gm, '    ')}`),
      'b.yaml': `apiVersion: isindir.github.com/v1alpha3\nkind: SopsSecret\nmetadata: {name: b}\n${sealed}`,
    });
    const { documents, codes } = await read(cwd, [path('.')], { env: { PATH: cwd } });
    expect([codes, identify(documents, { namespace: 'shop' }).resources.length]).toEqual([[], 2]);
  });

  test("a chart's values are decrypted, written nowhere, and masked in Helm's errors", async (context) => {
    const { encrypt, env } = sopsKey(context);
    tools(context, 'helm');
    const fail =
      '{{ if .Values.stop }}{{ fail (print "bad " .Values.db.password " " (b64enc .Values.db.password)) }}{{ end }}';
    const cwd = tree({ ...ECHO, 'web/templates/f.yaml': fail, 's.yaml': encrypt('db: {password: hunter2-x}') });
    const options = { env: { ...env, HOME: cwd, TMPDIR: cwd } };
    const { data } = await read(cwd, [helm({ values: ['s.yaml'] })], options);
    expect(JSON.parse(data.values)).toEqual({ db: { password: 'hunter2-x' } });
    const { said } = await read(cwd, [helm({ values: ['s.yaml'], set: { stop: true } })], options);
    expect(said).toContain('bad ');
    expect(said).not.toMatch(new RegExp(`hunter2|${btoa('hunter2-x')}`));
    const files = readdirSync(cwd, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.filter((file) => readFileSync(join(file.parentPath, file.name), 'utf8').includes('hunter2'))).toEqual(
      [],
    );
  });
});
