import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { arch, platform } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { type Detail, failure, KplanError, messageOf } from '../../model/diagnostic.js';
import { cacheDir, tail } from '../layout.js';
import { withLock } from '../lock.js';
import type { System } from '../system.js';
import { DEFAULT_VERSION, matchesVersion, PROGRAMS, type Programs } from './catalog.js';
import { CONDA_TOOLS, installWithConda } from './conda.js';
import { downloadReleases, OFFICIAL_RELEASES, type Releases } from './download.js';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function onPath(name: string, { env }: System): string | undefined {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isProgram);
}

function fromPath(version: string | undefined, system: System): Programs | undefined {
  const etcd = onPath('etcd', system);
  const apiServer = onPath('kube-apiserver', system);
  const controllers = onPath('kube-controller-manager', system);
  if (!etcd || !apiServer || !controllers) return undefined;
  const fits = (file: string): boolean =>
    !version || matchesVersion(spawnSync(file, ['--version'], { encoding: 'utf8' }).stdout ?? '', version);
  if (!fits(apiServer) || !fits(controllers)) return undefined;
  // The kubectl beside the server is of its version; another may be a wrapper that wants a cloud account.
  const kubectl = [join(dirname(apiServer), 'kubectl')].find(isProgram) ?? onPath('kubectl', system);
  return { etcd, 'kube-apiserver': apiServer, 'kube-controller-manager': controllers, kubectl };
}

/** Fills `prefix/bin` in the first way that works. */
async function install(prefix: string, version: string, system: System, releases: Releases): Promise<void> {
  const ways = [
    ...CONDA_TOOLS.flatMap((name) => {
      const tool = onPath(name, system);
      return tool ? [{ name, run: () => installWithConda(tool, prefix, version, system.env) }] : [];
    }),
    {
      name: 'the official releases',
      run: () => downloadReleases(join(prefix, 'bin'), { version, os: platform(), arch: arch() }, releases),
    },
  ];
  const details: Detail[] = [];
  for (const { name, run } of ways) {
    system.report(`Installing Kubernetes ${version} into ${prefix} with ${name}`);
    rmSync(prefix, { recursive: true, force: true });
    try {
      await run();
      const missing = PROGRAMS.filter((program) => !isProgram(join(prefix, 'bin', program)));
      if (missing.length === 0) return;
      details.push({ text: `${name}: gave no ${missing.join(', ')}` });
    } catch (error) {
      details.push(...tail(messageOf(error)).map((line) => ({ text: `${name}: ${line}` })));
    }
  }
  rmSync(prefix, { recursive: true, force: true });
  throw failure('sandbox-programs', `cannot find or install the programs of Kubernetes ${version}`, {
    details,
    hint: 'install micromamba, or put etcd, kube-apiserver, kube-controller-manager and kubectl on PATH',
  });
}

async function fromCache(version: string, system: System, releases: Releases): Promise<Programs> {
  const prefix = join(cacheDir(system.env), `kubernetes-${version}`);
  const programs = Object.fromEntries(PROGRAMS.map((name) => [name, join(prefix, 'bin', name)]));
  const stamp = join(prefix, 'complete');
  const isComplete = (): boolean => existsSync(stamp) && Object.values(programs).every(isProgram);
  if (!isComplete()) {
    mkdirSync(dirname(prefix), { recursive: true });
    // One lock for all versions, since they share conda's package cache.
    await withLock(join(dirname(prefix), 'install'), async () => {
      if (isComplete()) return;
      await install(prefix, version, system, releases);
      writeFileSync(stamp, '');
    });
  }
  return programs as Programs;
}

/** The control plane's programs: from PATH if all three are there in the wanted version, else from the cache. */
export async function providePrograms(
  version: string | undefined,
  system: System,
  releases: Releases = OFFICIAL_RELEASES,
): Promise<Programs> {
  const found = fromPath(version, system);
  if (found?.kubectl) return found;
  try {
    const cached = await fromCache(version ?? DEFAULT_VERSION, system, releases);
    return found ? { ...found, kubectl: cached.kubectl } : cached;
  } catch (error) {
    if (!found || !(error instanceof KplanError)) throw error;
    system.report('No kubectl could be installed; the sandbox works without it');
    return found;
  }
}
