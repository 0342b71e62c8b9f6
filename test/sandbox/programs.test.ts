import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { matchesVersion, PROGRAMS, parseVersion, SERVERS } from '../../src/sandbox/programs/catalog.js';
import { downloadReleases } from '../../src/sandbox/programs/download.js';
import { providePrograms } from '../../src/sandbox/programs/provide.js';

const onLinux = test.runIf(process.platform === 'linux');

function scripts(files: Record<string, string> = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'kplan-programs-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  for (const [name, body] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }
  return dir;
}

const controlPlane = (names: readonly string[]) =>
  scripts(Object.fromEntries(names.map((name) => [name, 'echo Kubernetes v1.31.2'])));

const systemWith = (...path: string[]) => ({
  env: { PATH: path.join(':'), HOME: scripts() },
  kill: () => {},
  report: () => {},
});

/** Both projects' download sites, on loopback. `tamper` names a file that differs from its checksum. */
async function releases({ tamper = '\0', empty = false } = {}) {
  const archiveOf = (name: string) => execFileSync('tar', ['-czf', '-', '-C', scripts({ [`${name}/etcd`]: '' }), name]);
  const sha = (data: Buffer | string) => createHash('sha256').update(data).digest('hex');
  const archives = new Map<string, Buffer>();
  const requests: string[] = [];
  const answer = (url: string) => {
    if (url === '/k8s/stable-1.33.txt') return 'v1.33.9\n';
    if (url.startsWith('/k8s/v')) return url.endsWith('.sha256') ? sha(url.slice(0, -7)) : url;
    if (!url.endsWith('/SHA256SUMS')) return archives.get(url.split('/').at(-1));
    for (const arch of ['s390x', 'arm64', 'amd64']) {
      const name = `etcd-${url.split('/')[2]}-linux-${arch}`;
      archives.set(`${name}.tar.gz`, archiveOf(name));
    }
    return [...archives].map(([name, data]) => `${sha(data)}  ${name}\n`).join('');
  };
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const body = empty ? undefined : answer(url);
    response.writeHead(body ? 200 : 404).end(url.endsWith(tamper) ? 'something else' : body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const base = `http://127.0.0.1:${server.address().port}`;
  return { kubernetes: `${base}/k8s`, etcd: `${base}/etcd`, requests };
}

/** Plays `micromamba create`, and notes its arguments in the home folder. */
const INSTALLER = `PATH=/usr/bin:/bin; echo "$@" >> "$HOME/calls"; mkdir -p "$5/bin"; cd "$5/bin"
touch ${PROGRAMS.join(' ')}; chmod +x *`;

test('takes the programs from PATH, and the kubectl that is beside the server', async () => {
  const dir = controlPlane(PROGRAMS);
  const found = await providePrograms('1.31', systemWith(scripts({ kubectl: '' }), dir), await releases());
  expect(found).toEqual(Object.fromEntries(PROGRAMS.map((name) => [name, join(dir, name)])));
});

test('installs another version once, from conda-forge alone, however many ask at the same time', async () => {
  const system = systemWith(controlPlane(PROGRAMS), scripts({ micromamba: INSTALLER }));
  const sites = await releases();
  const results = await Promise.all([1, 2, 3].map(() => providePrograms('1.33', system, sites)));
  const prefix = join(system.env.HOME, '.cache/kplan/kubernetes-1.33');
  expect(results.map(({ kubectl }) => kubectl)).toEqual(Array(3).fill(join(prefix, 'bin/kubectl')));
  expect(readFileSync(join(system.env.HOME, 'calls'), 'utf8')).toBe(
    `create --yes --quiet --prefix ${prefix} --override-channels --channel conda-forge kubernetes-server=1.33 kubernetes-client=1.33 etcd\n`,
  );
  expect(sites.requests).toEqual([]);
});

test('tries the next installer after one fails', async () => {
  const system = systemWith(scripts({ micromamba: 'exit 1', conda: INSTALLER }));
  expect(existsSync((await providePrograms(undefined, system, await releases({ empty: true }))).etcd)).toBe(true);
});

onLinux('downloads the latest patch release when there is no installer, and then has it cached', async () => {
  const [system, sites] = [systemWith(), await releases()];
  const programs = await providePrograms('1.33', system, sites);
  expect(readFileSync(programs['kube-apiserver'], 'utf8')).toMatch(/^\/k8s\/v1.33.9\/bin\/linux\/\w+\/kube-apiserver$/);
  expect(readdirSync(dirname(programs.etcd)).sort()).toEqual([...PROGRAMS]);
  expect(await providePrograms('1.33', system, await releases({ empty: true }))).toEqual(programs);
});

onLinux.each(['kube-controller-manager', '.tar.gz'])('keeps nothing when %s fails its checksum', async (tamper) => {
  const system = systemWith();
  await expect(providePrograms('1.33.1', system, await releases({ tamper }))).rejects.toMatchObject({
    diagnostics: [{ details: [{ text: expect.stringContaining(`${tamper} does not match its published checksum`) }] }],
  });
  expect(readdirSync(join(system.env.HOME, '.cache/kplan'))).toEqual([]);
});

test('says what to install, and what each way said', async () => {
  const system = systemWith(scripts({ mamba: 'echo no such package >&2; exit 1' }));
  await expect(providePrograms('1.99.0', system, await releases({ empty: true }))).rejects.toMatchObject({
    diagnostics: [
      {
        code: 'sandbox-programs',
        details: [{ text: 'mamba: no such package' }, { text: expect.stringMatching(/^the official releases: /) }],
        hint: expect.stringContaining('install micromamba'),
      },
    ],
  });
});

test('does without a kubectl that cannot be had', async () => {
  const programs = await providePrograms(undefined, systemWith(controlPlane(SERVERS)), await releases({ empty: true }));
  expect(programs).toMatchObject({ etcd: expect.any(String), kubectl: undefined });
});

test('knows that only Linux has official servers', async () => {
  const target = { version: '1.34.3', os: 'darwin', arch: 'arm64' };
  await expect(downloadReleases(scripts(), target, await releases())).rejects.toThrow(/no servers for darwin/);
});

test.each(['', 'latest', '1', '1.34.', '../1.34', '1.34 etcd'])('refuses the version %j', (typed) => {
  expect(() => parseVersion(typed)).toThrow(/not a Kubernetes version/);
});

test.each([
  ['v1.34', true],
  ['1.34.3', true],
  ['1.3', false],
  ['1.34.30', false],
])('compares %s with v1.34.3', (typed, matches) => {
  expect(matchesVersion('Kubernetes v1.34.3', parseVersion(typed))).toBe(matches);
});
