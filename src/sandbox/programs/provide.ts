import { accessSync, constants, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { arch, platform } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { cacheDir } from '../../base/user-folders.js';
import { type Detail, failure, KplanError, messageOf } from '../../model/diagnostic.js';
import { type System, tail } from '../layout.js';
import { withLock } from '../lock.js';
import { DEFAULT_VERSION, matchesVersion, PROGRAMS, type Programs } from './catalog.js';
import { downloadReleases, OFFICIAL_RELEASES, type Releases } from './download.js';
import { runProgram } from './run.js';

const CONDA_TOOLS = ['micromamba', 'mamba', 'conda'] as const;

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

async function fromPath(version: string | undefined, system: System): Promise<Programs | undefined> {
  const etcd = onPath('etcd', system);
  const apiServer = onPath('kube-apiserver', system);
  const controllers = onPath('kube-controller-manager', system);
  if (!etcd || !apiServer || !controllers) return undefined;
  const hasVersion = async (file: string): Promise<boolean> =>
    !version || matchesVersion(await runProgram(file, ['--version']).catch(() => ''), version);
  if (!(await hasVersion(apiServer)) || !(await hasVersion(controllers))) return undefined;
  // The kubectl beside the server is of its version; another may be a wrapper that wants a cloud account.
  const kubectl = [join(dirname(apiServer), 'kubectl')].find(isProgram) ?? onPath('kubectl', system);
  return { etcd, 'kube-apiserver': apiServer, 'kube-controller-manager': controllers, kubectl };
}

/** Makes an environment at `prefix` from conda-forge alone, whatever channels the user has set. */
function condaArguments(prefix: string, version: string): string[] {
  const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd'];
  return [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
    ...packages,
  ];
}

/** Fills `prefix/bin` with the first installer that works. */
async function install(prefix: string, version: string, system: System, releases: Releases): Promise<void> {
  const installers = [
    ...CONDA_TOOLS.flatMap((name) => {
      const tool = onPath(name, system);
      return tool ? [{ name, run: () => runProgram(tool, condaArguments(prefix, version), system.env) }] : [];
    }),
    {
      name: 'the official releases',
      run: () => downloadReleases(join(prefix, 'bin'), { version, os: platform(), arch: arch() }, releases),
    },
  ];
  const details: Detail[] = [];
  for (const { name, run } of installers) {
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
  const marker = join(prefix, 'complete');
  const isComplete = (): boolean => existsSync(marker) && Object.values(programs).every(isProgram);
  if (!isComplete()) {
    mkdirSync(dirname(prefix), { recursive: true });
    // One lock for all versions, since they share conda's package cache.
    await withLock(join(dirname(prefix), 'install'), async () => {
      if (isComplete()) return;
      await install(prefix, version, system, releases);
      writeFileSync(marker, '');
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
  const found = await fromPath(version, system);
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
