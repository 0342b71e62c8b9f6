import { expect, test } from 'vitest';
import { identify, sourcePaths } from '../../../src/load/index.js';
import { sopsKey, tools } from '../../support/tools.js';
import { readStack } from './support.js';

const map = (name, rest = '') => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n${rest}`;
const secret = (value) => `apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: ${value}}\n`;
const FILES = { 'app/a.yaml': map('alpha', 'data: {k: v}'), 'app/s.yaml': secret('hunter2'), 'b.yaml': map('beta') };
const patching = (item, files = {}, env = {}) =>
  readStack(`- b.yaml\n- path: app\n  patches:\n  - ${item}`, { ...FILES, ...files }, env);

test('a patch file in its folder is watched, is no manifest, and may hold several documents', async () => {
  const patch = `${map('alpha', 'data: {l: w}')}\n---\n${secret('x')}$patch: delete`;
  const { objects, diagnostics, stack, cwd } = await patching('path: app/p.yaml', { 'app/p.yaml': patch });
  expect(diagnostics).toEqual([]);
  expect(objects.map(({ data }) => data)).toEqual([undefined, { k: 'v', l: 'w' }]);
  expect(sourcePaths(stack.sources, cwd)).toContain('app/p.yaml');
});

// biome-ignore-start lint/suspicious/noTemplateCurlyInString: these are kplan's placeholders
const BODY = '{spec: {a: "${count:int}", b: "${odd}", c: "${HOME}", d: "$${odd}", e: 5, f: false}, data: null}';
test.for([`patch: ${BODY}`, `patch: '${BODY}'`, 'path: p.yaml'])('variables work in %s', async (form) => {
  const { objects, documents } = await patching(`{target: {namespace: shop, name: a.*}, ${form}}`, { 'p.yaml': BODY });
  expect(objects[1].spec).toEqual({ a: 3, b: 'a: b', c: '${HOME}', d: '${odd}', e: 5, f: false });
  expect(objects[1].data).toBeUndefined();
  expect(documents[1].locate(['spec', 'a']).file).toBe(form.startsWith('path') ? 'p.yaml' : 'kplan.yaml');
});
// biome-ignore-end lint/suspicious/noTemplateCurlyInString: these are kplan's placeholders

const onSecret = (patch) => `{target: {kind: Secret}, patch: ${patch}}`;
test.for([
  ['patch: {kind: ConfigMap, metadata: {name: alpah}}', 'patch-unmatched', 'nearest is ConfigMap/shop/alpha'],
  ['{target: {name: beta}, patch: {a: b}}', 'patch-unmatched', 'name: beta'],
  ['{target: {kind: secret}, patch: {a: b}}', 'patch-unmatched', 'nearest is Secret/shop/db'],
  ['{target: {name: "*"}, patch: {a: b}}', 'invalid-patch', 'not a regular expression'],
  ['{target: {labelSelector: "a: b"}, patch: {a: b}}', 'invalid-patch', 'labelSelector'],
  ['patch: [{op: remove, path: /data}]', 'invalid-patch', 'needs a target'],
  ['patch: {data: {}}', 'invalid-patch', 'needs kind and metadata.name'],
  ['patch: p.yaml', 'invalid-patch', 'names a file'],
  ['path: empty.yaml', 'invalid-patch', 'empty.yaml is empty'],
  ['path: gone.yaml', 'path-not-found', 'gone.yaml'],
  [onSecret('[{op: test, path: /stringData/password, value: hunter3}]'), 'patch-failed', '/password in Secret/db'],
  [onSecret('[{op: remove, path: /data/x}]'), 'patch-failed', 'no such path'],
  [onSecret('[{op: add, path: /data/x, value: hunter3}]'), 'patch-failed', 'parent is missing'],
  [onSecret('[{op: set, path: /data}]'), 'invalid-patch', 'op is one of'],
  [onSecret('{stringData: {$patch: drop}}'), 'patch-failed', 'merge, replace or delete'],
  [onSecret('{metadata: {ownerReferences: [{name: x}]}}'), 'patch-failed', 'uid'],
])('%s is refused', async ([item, code, words]) => {
  const { diagnostics } = await patching(item, { 'empty.yaml': '# kind: Secret\n' });
  expect(diagnostics).toMatchObject([{ severity: 'error', code, source: { file: 'kplan.yaml', line: 9 } }]);
  expect(JSON.stringify(diagnostics)).toContain(words);
  expect(JSON.stringify(diagnostics)).not.toContain('hunter');
});

test('a failing operation in a block of text is placed on its line', async () => {
  const block = 'patch: |\n      - {op: remove, path: /data}\n      - {op: remove, path: /data}';
  const { diagnostics } = await patching(`target: {name: alpha}\n    ${block}`);
  expect(diagnostics).toMatchObject([{ code: 'patch-failed', source: { line: 12 } }]);
});

test('patches inside helm get a hint, and skipCrds is a switch', async () => {
  await expect(readStack('- helm: {chart: c, skipCrds: true, patches: []}')).rejects.toMatchObject({
    diagnostics: [{ code: 'unknown-key', hint: expect.stringContaining('beside "helm"') }],
  });
});

test('a patch file may be encrypted', async (context) => {
  const { encrypt, env } = sopsKey(context);
  const { objects, diagnostics } = await patching('path: p.yaml', { 'p.yaml': encrypt(secret('new')) }, env);
  expect(diagnostics).toEqual([]);
  expect(objects[2]).toMatchObject({ stringData: { password: 'new' } });
});

test("a patch changes one release of a chart, whose objects stay the release's", async (context) => {
  tools(context, 'helm');
  const { documents } = await readStack(
    '- helm: {chart: c, release: a}\n  patches: [{target: {kind: ConfigMap}, patch: {data: {k: v}}}]\n- helm: {chart: c, release: b}',
    { 'c/Chart.yaml': 'apiVersion: v2\nname: c\nversion: 1.0.0', 'c/templates/m.yaml': map('"{{ .Release.Name }}"') },
  );
  expect(documents.map(({ manifest, release, lenient }) => [manifest.data, release, lenient])).toEqual([
    [{ k: 'v' }, 'shop/a', true],
    [undefined, 'shop/b', true],
  ]);
});

test("a patch may make a chart's object a hook with an unquoted weight, or one that is skipped with a warning", async () => {
  const annotated = async (annotations) => {
    const { documents } = await patching(onSecret(`{metadata: {annotations: ${annotations}}}`));
    return identify([{ ...documents[2], release: 'shop/a' }], { namespace: 'shop' });
  };
  expect(await annotated('{helm.sh/hook: pre-upgrade, helm.sh/hook-weight: 5}')).toMatchObject({
    diagnostics: [],
    resources: [{ directives: { wave: 5 }, manifest: { metadata: { annotations: { 'helm.sh/hook-weight': '5' } } } }],
  });
  expect(await annotated('{helm.sh/hook: bogus}')).toMatchObject({
    resources: [],
    diagnostics: [{ severity: 'warning', code: 'bad-annotation' }],
  });
});
