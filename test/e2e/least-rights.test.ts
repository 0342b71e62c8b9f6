import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { sharedCluster } from './support/harness.js';
import { configMap, deployment, job } from './support/objects.js';
import { unique } from './support/stack.js';
import { contents, inputOf, succeed } from './support/survival.js';

const cluster = sharedCluster();
const manual = readFileSync(new URL('../../docs/record.md', import.meta.url), 'utf8');
const role = parse(/```yaml\n(apiVersion: rbac[^`]*)```/.exec(manual)?.[1] ?? '');
const withVerbs = (...more: string[]) => role.rules.map((rule) => ({ ...rule, verbs: [...rule.verbs, ...more] }));

async function grant(rules: readonly object[]) {
  const name = await cluster.namespace(unique('rights'));
  await cluster.kubectl(['create', '-n', name, '-f', '-'], { input: JSON.stringify({ ...role, rules }) });
  await cluster.kubectl([
    'create',
    'rolebinding',
    'kplan',
    '-n',
    name,
    `--role=${role.metadata.name}`,
    '--user=deployer',
  ]);
  return name;
}

const input = (version: string) =>
  inputOf([
    deployment('web', { container: { args: [version] } }),
    configMap(`only-in-${version}`),
    job('migrate', { container: { args: [version] } }),
  ]);

test.concurrent.for([
  ['may not list or watch', withVerbs()],
  ['may list but not watch', withVerbs('list')],
  ['may list and watch', withVerbs('list', 'watch')],
] as const)("with the manual's Role in one namespace, a user who %s plans, applies and destroys", async ([, rules]) => {
  const name = await grant(rules);
  const run = (...args: string[]) => succeed(cluster, [...args, '--stack', 'shop', '-n', name], { user: 'deployer' });
  const saved = `${inputOf([])}/plan`;
  await run('plan', input('1'), '--out', saved);
  await run('apply', '--plan', saved);
  await run('apply', input('2'), '--yes');
  await run('plan', input('2'), '--detailed-exitcode');
  expect(await contents(cluster, name, 'configmaps,deployments')).toEqual([
    'configmap/only-in-2',
    'deployment.apps/web',
  ]);
  await run('destroy', '--yes');
  expect(await contents(cluster, name, 'configmaps,deployments,jobs,pods,secrets,leases')).toEqual([]);
});

test.concurrent("each of that Role's rights to the record and the lock is asked for before any write", async () => {
  const name = await grant([
    { ...role.rules[0], verbs: ['get'] },
    { ...role.rules[1], verbs: ['get'] },
    ...role.rules.slice(2),
  ]);
  const { code, all } = await cluster.kplan(['apply', input('1'), '--stack', 'shop', '-n', name, '--yes'], {
    user: 'deployer',
  });
  expect(code).toBe(1);
  expect(all).toContain('create, update, delete secrets');
  expect(all).toContain('create, update, delete leases');
  expect(await contents(cluster, name)).toEqual([]);
});
