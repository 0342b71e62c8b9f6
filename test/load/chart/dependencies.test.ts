import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tools } from '../../support/tools.js';
import { tree } from '../../support/tree.js';
import { chart, find, hostAt, refusal, repository, withoutHelm } from './support.js';

const local = (name: string, more = {}) => ({ name, version: '1.x', repository: `file://../${name}`, ...more });
const rendered = (path: string) =>
  [...String(execFileSync('helm', ['template', path])).matchAll(/ name: (.*)/g)].map(([, name]) => name).sort();

test('local dependencies are built at any depth, outside the folder, and again if damaged', async (context) => {
  tools(context, 'helm');
  const cwd = tree({
    ...chart('web', [local('lib'), local('lib', { alias: 'twin' })], { '.helmignore': 'dependency-*' }),
    ...chart('lib', [local('base')]),
    ...chart('base'),
  });
  const [host, before] = [withoutHelm(hostAt(cwd)), readdirSync(cwd, { recursive: true })];
  const path = await (await find(host)).path();
  writeFileSync(join(path, 'templates/a.yaml'), 'damaged');
  expect(await (await find(host)).path()).toBe(path);
  expect(rendered(path)).toEqual(['base-1.0.0', 'base-1.0.0', 'lib-1.0.0', 'twin-1.0.0', 'web-1.0.0']);
  expect(readdirSync(cwd, { recursive: true })).toEqual(before);
});

test('what is in charts/ is used as it is', async () => {
  const cwd = tree({ ...chart('web', [local('lib')]), ...chart('web/charts/lib') });
  expect(await (await find(withoutHelm(hostAt(cwd)))).path()).toBe(join(cwd, 'web'));
});

test('remote dependencies are fetched only for the path, at the versions of Chart.lock', async (context) => {
  const { url, oci, requests } = await repository(context, '1.0.0', '1.1.0');
  const db = { name: 'db', version: '^1', repository: url };
  const lock = JSON.stringify({ dependencies: [{ ...db, version: '1.0.0' }] });
  const host = hostAt(
    tree({
      ...chart('web', [db, local('lib')], { 'Chart.lock': lock }),
      ...chart('lib', [{ ...db, repository: oci }]),
    }),
  );
  const found = await find(host, { plainHttp: true });
  expect(requests).toEqual([]);
  expect(rendered(await found.path())).toEqual(['db-1.0.0', 'db-1.1.0', 'lib-1.0.0', 'web-1.0.0']);
  expect((await find(withoutHelm(host))).digest).toBe(found.digest);
});

test.for([
  [chart('web', [local('lib')]), 'chart-dependency', 'there is no folder lib'],
  [{ ...chart('web', [local('lib')]), ...chart('lib', [], {}, '2.0.0') }, 'chart-dependency', 'lib is version 2.0.0'],
  [{ ...chart('web', [local('lib')]), ...chart('lib', [local('web')]) }, 'invalid-chart', 'its own dependencies'],
  [
    chart('web', [{ name: 'db', version: '^2', repository: '@repo' }], {
      'Chart.lock': 'dependencies: [{name: db, version: 1.0.0, repository: "https://charts.invalid"}]',
    }),
    'chart-dependency',
    'helm dependency update web',
  ],
] as const)('a dependency that cannot be built is an error: %#', async ([files, code, text]) => {
  await expect(find(hostAt(tree(files)))).rejects.toSatisfy(refusal(code, text));
});
