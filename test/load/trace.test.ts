import { expect, test } from 'vitest';
import { onTrace } from '../../src/base/trace.js';
import { readSources } from '../../src/load/index.js';
import { tree } from '../support/tree.js';

const MAP = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n';
const traces = [];
onTrace((entry) => traces.push(entry));

/** The programs that reading `source` runs. Each of `scripts` stands in for one, and no other is on PATH. */
async function programsRun(source, scripts, files = {}) {
  const bin = Object.entries(scripts).map(([name, script]) => [`bin/${name}`, `#!/bin/sh\n${script}`]);
  const cwd = tree({ ...files, ...Object.fromEntries(bin) });
  await readSources([source], {
    host: { cwd, env: { PATH: `${cwd}/bin` } },
    namespace: 'x',
    stack: 's',
    variables: {},
  });
  return traces.splice(0);
}

test('each program that is tried is traced with how it ended', async () => {
  const found = await programsRun({ type: 'kustomize', path: '.' }, { kubectl: 'exit 3' });
  const traced = (command, outcome) => ({ type: 'program', command, outcome, durationMs: expect.any(Number) });
  expect(found).toEqual([
    traced(['kustomize', 'build', expect.any(String)], 'not on PATH'),
    traced(['kubectl', 'kustomize', expect.any(String)], 'exit code 3'),
  ]);
});

test.each([
  [{ chart: 'web', repo: 'https://me:canary@127.0.0.1/charts' }, '--repo=https://***@127.0.0.1/charts'],
  [{ chart: 'web', repo: 'https://me:canary/c@nary@127.0.0.1' }, '--repo=https://***@127.0.0.1'],
  [{ chart: 'web', repo: 'https://canary:x#y@127.0.0.1' }, '--repo=https://***'],
  [{ chart: 'web', repo: 'oci://canary@127.0.0.1/charts' }, 'oci://***@127.0.0.1/charts/web'],
  [{ chart: 'https://127.0.0.1/web.tgz?token=canary' }, 'https://127.0.0.1/web.tgz?***'],
  [{ chart: 'https://127.0.0.1/web.tgz?user=a@b&token=canary' }, 'https://***'],
  [{ chart: 'oci://127.0.0.1/web@sha256:0a1b' }, 'oci://127.0.0.1/web@sha256:0a1b'],
])('%j is traced as %s', async (chart, shown) => {
  const found = await programsRun({ type: 'helm', values: [], ...chart }, { helm: 'exit 1' });
  expect(found[0].command).toContain(shown);
  expect(JSON.stringify(found)).not.toContain('canary');
});

test('no value, decrypted or not, and nothing that a program prints is traced', async () => {
  const found = await programsRun(
    { type: 'helm', chart: 'web', values: ['enc.yaml'], set: { password: 'canary' } },
    { sops: 'echo "key: canary"', helm: `echo canary >&2; echo '${MAP}'` },
    { 'web/Chart.yaml': 'name: web', 'enc.yaml': 'key: ENC[AES256_GCM,x]\nsops: {mac: m}' },
  );
  expect(found.map(({ command, outcome }) => `${command[0]} ${command[1]}: ${outcome}`)).toEqual([
    'sops --decrypt: exit code 0',
    'helm template: exit code 0',
  ]);
  expect(JSON.stringify(found)).not.toContain('canary');
});
