import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fits, isExact, sourceOf } from '../../../src/load/sources/helm/chart/reference.js';
import { tree } from '../../support/tree.js';
import { find, hostAt, repository, withoutHelm } from './support.js';

test('an exact version is fetched once, and again only if its copy is damaged', async (context) => {
  const { url, requests } = await repository(context, '1.0.0');
  const [host, spec] = [hostAt(tree()), { chart: 'db', repo: url, version: '1.0.0' }];
  const path = await (await find(host, spec)).path();
  expect(path).toMatch(join(host.env.HOME, '.cache/kplan'));
  expect(await find(withoutHelm(host), spec)).toMatchObject({ name: 'db', version: '1.0.0' });
  const bytes = readFileSync(path);
  writeFileSync(path, 'damaged');
  expect(readFileSync(await (await find(host, spec)).path())).toEqual(bytes);
  expect(requests.filter((request) => request.endsWith('.tgz'))).toHaveLength(2);
  expect(readdirSync(host.env.TMPDIR)).toEqual([]);
});

test('a range is resolved once for each command, also with no home to write to', async (context) => {
  const { url, requests } = await repository(context, '1.0.0');
  const cwd = tree({ '.cache': '' });
  const [host, spec, scope] = [hostAt(cwd, { HOME: cwd }), { chart: 'db', repo: url }, {}];
  await Promise.all([find(host, spec, scope), find(host, spec, scope)]);
  expect(await (await find(host, spec, scope)).path()).toMatch(host.env.TMPDIR);
  expect(requests).toEqual(['/index.yaml', '/db-1.0.0.tgz']);
  await find(host, spec, {});
  expect(requests).toHaveLength(4);
});

test.for([
  [{ chart: 'db', repo: 'https://me:p/w@h/x/' }, 'https://h/x/db', false],
  [{ chart: 'db', repo: 'https://h?access_token=t', version: 'v1.2.3' }, 'https://h/db', true],
  [{ chart: 'db', repo: 'https://me:p?w@h', version: '1.2' }, 'https://h/db', false],
  [{ chart: 'https://h/db-1.2.3.tgz?X-Amz-Date=1&sig=s' }, 'https://h/db-1.2.3.tgz', true],
  [{ chart: 'https://h/db.tgz?ref=1.2.3' }, expect.stringMatching(/^https:..h.db.tgz\?[\da-f]{8}$/), false],
  [{ chart: 'oci://10.0.0.1:5000/db' }, 'oci://10.0.0.1:5000/db', false],
  [{ chart: 'oci://h/db@sha256:0a' }, 'oci://h/db@sha256:0a', true],
  [{ chart: 'oci://h/db:1.2.3' }, 'oci://h/db:1.2.3', true],
] as const)('%j is named without credentials', ([remote, source, exact]) => {
  expect([sourceOf(remote), isExact(remote)]).toEqual([source, exact]);
});

test.for([
  ['v1.2.3', '1.2', true],
  ['1.2.3', '>= 1.0, < 2', true],
  ['1.2.3', '^1, != 1.2.3', false],
  ['1.2.3', '^2 || ~1.2', true],
  ['1.2.3', '1.x.x', true],
  ['1.2.3-rc.1', '*', false],
  ['1.2.3-rc.1', '>=0.0.0-0', true],
  ['2.0.0', '1.0.0 - 1.9.0', false],
] as const)('%s fits %s: %s', ([version, range, expected]) => {
  expect(fits(version, range)).toBe(expected);
});
