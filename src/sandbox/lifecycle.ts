import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stage, startTrace } from '../base/trace.js';
import { commandOn } from '../model/command-line.js';
import { failure, KplanError } from '../model/diagnostic.js';
import { contentsOf, type Layout, layoutOf, readState, type System, writePrivate } from './layout.js';
import { withLock } from './lock.js';
import { livePid, start, startProblem, stop } from './processes.js';
import { matchesVersion, parseVersion, SERVERS } from './programs/catalog.js';
import { providePrograms } from './programs/provide.js';
import type { StartResult } from './supervisor.js';

export interface Sandbox {
  readonly dir: string;
  readonly kubeconfig: string;
  readonly server: string;
  readonly auditLog: string;
  readonly version: string;
  /** Absent if none was found and none could be installed. */
  readonly kubectl?: string;
}

export interface UpOptions {
  readonly dir: string;
  readonly version?: string;
  /** A program and its arguments that call `supervise` for `dir`. */
  readonly supervisor: readonly [string, ...string[]];
}

const SUPERVISOR = 'supervisor';

function runningSandbox(layout: Layout): Sandbox | undefined {
  const outcome = readState<StartResult>(layout.outcome);
  if (!outcome || 'diagnostics' in outcome || livePid(layout, SUPERVISOR) === undefined) return undefined;
  const { dir, auditLog, kubectl } = layout;
  return { dir, kubeconfig: layout.kubeconfig('admin'), auditLog, ...outcome, ...(existsSync(kubectl) && { kubectl }) };
}

async function stopPrograms(layout: Layout, system: System): Promise<void> {
  await stop(layout, SUPERVISOR, ['SIGTERM', 'SIGKILL'], system);
  await Promise.all(SERVERS.map((name) => stop(layout, name, ['SIGKILL'], system)));
}

async function clear(layout: Layout, system: System): Promise<void> {
  await stopPrograms(layout, system);
  for (const path of contentsOf(layout)) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

/**
 * Marks the folder as a sandbox's. One with other files in it is refused, since `down` would remove some. `ownsDir`
 * says that `up` made the folder, so that `down` may remove it.
 */
function markFolder(layout: Layout, ownsDir: boolean): void {
  if (existsSync(layout.marker)) return;
  if (readdirSync(layout.dir).some((entry) => !entry.startsWith(basename(layout.marker)))) {
    throw failure('sandbox-dir', `${layout.dir} is not empty and holds no sandbox`, {
      hint: 'give --dir a new or empty folder',
    });
  }
  writePrivate(layout.marker, { ownsDir });
}

async function launch(layout: Layout, [file, ...args]: UpOptions['supervisor'], system: System): Promise<Sandbox> {
  const traceAs = startTrace({ type: 'program', command: [file, ...args] });
  const supervisor = start(layout, { name: SUPERVISOR, file, args, env: system.env, detached: true });
  while (!existsSync(layout.outcome) && !supervisor.hasEnded()) await sleep(25);
  supervisor.child.unref();
  traceAs(supervisor.hasEnded() ? 'stopped' : 'left running');
  const sandbox = runningSandbox(layout);
  if (sandbox) return sandbox;
  await stopPrograms(layout, system);
  const outcome = readState<StartResult>(layout.outcome);
  throw new KplanError(
    outcome && 'diagnostics' in outcome ? outcome.diagnostics : [startProblem(layout, SUPERVISOR, 'stopped')],
  );
}

/** Turns file system errors into diagnostics. */
async function explainingFileErrors<T>(dir: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw failure('sandbox-dir', `cannot manage a sandbox in ${dir}: ${error.message}`, {
      hint: 'give --dir a folder that you may write to',
    });
  }
}

/** Starts a sandbox, or describes the one that already runs in the folder. The files of a crashed one are removed first. */
export async function up(options: UpOptions, system: System): Promise<Sandbox> {
  const layout = layoutOf(options.dir);
  const version = options.version === undefined ? undefined : parseVersion(options.version);
  return explainingFileErrors(layout.dir, async () => {
    const ownsDir = mkdirSync(layout.dir, { recursive: true, mode: 0o700 }) !== undefined;
    markFolder(layout, ownsDir);
    return withLock(layout.marker, async () => {
      const running = runningSandbox(layout);
      if (running && version && !matchesVersion(running.version, version)) {
        throw failure('sandbox-version', `the sandbox in ${layout.dir} runs ${running.version}, not ${version}`, {
          hint: `start another with --dir, or discard this one and all in it with ${commandOn({}, 'kplan', 'sandbox', 'down', '--dir', layout.dir)}`,
        });
      }
      if (running) return running;
      await clear(layout, system);
      const programs = await stage('install', () => providePrograms(version, system));
      markFolder(layout, ownsDir);
      mkdirSync(layout.run, { mode: 0o700 });
      writePrivate(layout.programs, programs);
      if (programs.kubectl) symlinkSync(programs.kubectl, layout.kubectl);
      system.report('Starting etcd, kube-apiserver, kube-controller-manager and the simulated node');
      return stage('start', () => launch(layout, options.supervisor, system));
    });
  });
}

/** Ends a sandbox's programs and removes its files, and only those. False if the folder holds no sandbox. */
export async function down(dir: string, system: System): Promise<boolean> {
  const layout = layoutOf(dir);
  if (!existsSync(layout.marker)) return false;
  return explainingFileErrors(dir, async () => {
    const marker = readState<{ ownsDir: boolean }>(layout.marker);
    await withLock(layout.marker, async () => {
      await stage('stop', () => clear(layout, system));
      rmSync(layout.marker, { force: true });
    });
    if (marker?.ownsDir && existsSync(dir) && readdirSync(dir).length === 0) rmdirSync(dir);
    return true;
  });
}
