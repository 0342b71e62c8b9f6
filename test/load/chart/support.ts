import { join } from 'node:path';
import { onTestFinished, type TestContext } from 'vitest';
import { findChart } from '../../../src/load/sources/helm/chart/index.js';
import { noUsage } from '../../../src/load/syntax/limits.js';
import { serveChart } from '../../support/chart-server.js';
import { tools } from '../../support/tools.js';
import { tree } from '../../support/tree.js';

export const map = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

/** The files of a chart in the folder `name`. It renders a ConfigMap that is named for it and its version. */
export function chart(name: string, dependencies: object[] = [], files: object = {}, version = '1.0.0') {
  const all = {
    'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name: name.replace(/.*\//, ''), version, dependencies }),
    'templates/a.yaml': map('{{ .Chart.Name }}-{{ .Chart.Version }}'),
    ...files,
  };
  return Object.fromEntries(Object.entries(all).map(([file, text]) => [`${name}/${file}`, text]));
}

/** With an empty cache. `PATH: ''` shows that Helm is not started. */
export const hostAt = (cwd: string, env: object = {}) => ({
  cwd,
  env: { PATH: process.env.PATH, HOME: tree(), TMPDIR: tree(), ...env },
});

export const withoutHelm = (host) => ({ ...host, env: { ...host.env, PATH: '/nonexistent' } });

export const contextOf = (host, scope = undefined) => ({
  host,
  scope,
  namespace: 'shop',
  stack: 's',
  variables: {},
  usage: noUsage(),
});

export const find = (host, spec: object = {}, scope = undefined) =>
  findChart({ type: 'helm', chart: 'web', values: [], ...spec }, contextOf(host, scope));

/** Serves versions of the chart `db` until the test ends. */
export async function repository(context: TestContext, ...versions: string[]) {
  tools(context, 'helm');
  const folder = join(tree(chart('db')), 'db');
  const server = await serveChart('db', Object.fromEntries(versions.map((version) => [version, folder])));
  onTestFinished(server.close);
  return { ...server, folder };
}

export const refusal =
  (code: string, text = '') =>
  (error) =>
    error.diagnostics?.[0].code === code && JSON.stringify(error.diagnostics).includes(text);
