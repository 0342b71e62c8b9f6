import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { sharedCluster } from './support/harness.js';
import { configMap, deployment, object, secret } from './support/objects.js';
import { newStack, refused, succeeded, unique } from './support/stack.js';
import { inTerminal } from './support/terminal.js';

const cluster = sharedCluster();
const METHODS = {
  get: 'GET',
  list: 'GET',
  watch: 'GET',
  create: 'POST',
  update: 'PUT',
  patch: 'PATCH',
  delete: 'DELETE',
};

const requestsIn = (stderr: string) =>
  Array.from(stderr.matchAll(/^request +\d+ ms {2}(\S+) (\S+) → (.*)$/gm), ([, method, url, outcome]) => ({
    request: `${method} ${url}`,
    outcome,
  }));

test('the requests of an apply and a destroy are those of the audit log, and the JSON stays whole', async () => {
  const s = await newStack('verbose');
  const user = unique('verbose');
  const flags = ['-v', '--as', user, '--as-group', 'system:masters'];
  const mark = cluster.auditMark();
  const runs = [
    await s.succeed('apply', [configMap('settings'), deployment('web')], ...flags),
    await s.succeed('destroy', undefined, ...flags),
  ];
  for (const { stdout } of runs) {
    const events = stdout.trimEnd().split('\n');
    expect(events.map((line) => JSON.parse(line)).at(-1)).toMatchObject({ type: 'run.finished', outcome: 'succeeded' });
  }

  const printed = runs.flatMap(({ stderr }) => requestsIn(stderr));
  expect(printed.some(({ request }) => request.includes('watch=true'))).toBe(true);
  // A request that kplan gave up on at its end may or may not have reached the server.
  const abandoned = printed.filter(({ outcome }) => !/^\d+$/.test(outcome)).map(({ request }) => request);
  const lines = (requests) =>
    requests
      .filter(({ request }) => !abandoned.includes(request))
      .map(({ request, outcome }) => `${request} ${outcome}`)
      .sort();
  const audited = () =>
    cluster
      .auditSince(mark)
      .filter((entry) => entry.user === user)
      .map(({ verb, uri, code }) => ({ request: `${METHODS[verb]} ${cluster.server}${uri}`, outcome: code }));
  // The server logs a watch only once it has seen it close.
  await expect.poll(() => lines(audited()), { timeout: 30_000 }).toEqual(lines(printed));
});

test('no credential and no value of a Secret is shown, in a run that succeeds or one that is refused', async () => {
  const s = await newStack('verbose-secrets');
  const config = JSON.parse(await s.kubectl(['config', 'view', '--raw', '-o', 'json']));
  const { token } = config.users[0].user;
  const credential = JSON.stringify({ status: { token } });
  config.clusters[0].cluster.server = cluster.server.replace('://', '://someone:url-password@');
  config.users[0].user = {
    exec: {
      command: 'sh',
      args: ['-c', 'echo "$CREDENTIAL"', 'argument-password'],
      env: [{ name: 'CREDENTIAL', value: credential }],
    },
  };
  writeFileSync(join(s.cwd, 'config'), JSON.stringify(config));
  const flags = ['--verbose', '--kubeconfig', 'config'];
  const value = 'correct-horse-battery';
  const notJson = { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': value } };
  const stderr = [
    (await s.apply(secret('db', { password: value }), ...flags)).stderr,
    refused(await s.tryApply(object('v1', 'Secret', 'bad', notJson), ...flags)),
  ].join('');

  expect(stderr).toMatch(/^program +\d+ ms {2}sh → exit 0$/m);
  expect(stderr).toMatch(/^request .* PATCH https:\/\/127\.0\.0\.1:\d+\/\S+\/secrets\/db\?\S+ → 201$/m);
  expect(stderr).toMatch(/^request .*\/secrets\/bad\?\S+ → 422$/m);
  for (const hidden of [token, value, 'url-password', 'argument-password']) {
    expect(stderr).not.toContain(hidden);
    expect(stderr).not.toContain(Buffer.from(hidden).toString('base64').replace(/=+$/, ''));
  }
});

test('without the flag nothing is traced, and with it standard output is the same', async () => {
  const s = await newStack('verbose-quiet');
  const quiet = succeeded(await s.run('plan', configMap('settings')));
  expect(quiet.stderr).toBe('');
  for (const flag of ['-v', '-v=6']) {
    const verbose = succeeded(await s.run('plan', configMap('settings'), flag));
    expect(verbose.stdout).toBe(quiet.stdout);
    expect(requestsIn(verbose.stderr)).not.toEqual([]);
  }
});

test('in a terminal a run gives plain lines in place of the full-screen view', async () => {
  const s = await newStack('verbose-terminal');
  s.write(configMap('settings'));
  const terminal = inTerminal(cluster, ['apply', s.cwd, '-n', s.ns, '-v']);
  await terminal.shows(/Type yes: /);
  terminal.send('yes\r');
  const { code, scrollback } = await terminal.exit();
  expect(code).toBe(0);
  expect(scrollback).toMatch(/^request .* PATCH \S+\/configmaps\/settings\S+ → 201/m);
  expect(terminal.raw()).not.toContain('\u001b[?1049h');
});

test('every command takes it, and the sandbox shows its stages and its supervisor', async () => {
  const commands = (await cluster.kplan(['--help'])).stdout.matchAll(/^ {2}kplan (\w+)/gm);
  for (const command of new Set(Array.from(commands, ([, name]) => name))) {
    if (command !== 'completion') expect((await cluster.kplan([command, '--help'])).stdout).toMatch(/-v, --verbose/);
  }
  const dir = join(inject('e2e').sandboxes, unique('verbose'));
  const sandbox = (verb) => cluster.kplan(['sandbox', verb, '--dir', dir, '-v'], { env: process.env });
  onTestFinished(() => sandbox('down'));
  const up = succeeded(await sandbox('up'));
  expect(up.stdout).toMatch(/^export KUBECONFIG=\S+\n$/);
  expect(up.stderr).toMatch(/^program .* sandbox supervise .* → left running\nstage +\d+ ms {2}start$/m);
  expect(succeeded(await sandbox('down')).stderr).toMatch(/^stage +\d+ ms {2}stop$/m);
});
