import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { userFolder } from '../base/user-folders.js';
import type { Host } from '../model/host.js';

export const USERS = ['admin', 'deployer', 'viewer'] as const;
export type User = (typeof USERS)[number];

/** The files of one sandbox. `run` holds everything that only the sandbox's own programs read. */
export interface Layout {
  readonly dir: string;
  /** Its presence says that the folder is a sandbox's. */
  readonly marker: string;
  readonly auditLog: string;
  readonly kubectl: string;
  readonly run: string;
  readonly kubeconfig: (user: User) => string;
  readonly runFile: (name: string) => string;
  readonly log: (program: string) => string;
  readonly pid: (program: string) => string;
  /** The paths of the control plane's programs, written by `up` for the supervisor. */
  readonly programs: string;
  /** Written by the supervisor, once the cluster serves or has failed to. */
  readonly outcome: string;
}

export function layoutOf(dir: string): Layout {
  const run = join(dir, 'run');
  return {
    dir,
    marker: join(dir, 'kplan-sandbox.json'),
    auditLog: join(dir, 'audit.log'),
    kubectl: join(dir, 'kubectl'),
    run,
    kubeconfig: (user) => join(dir, user === 'admin' ? 'kubeconfig' : `${user}.kubeconfig`),
    runFile: (name) => join(run, name),
    log: (program) => join(run, `${program}.log`),
    pid: (program) => join(run, `${program}.pid.json`),
    programs: join(run, 'programs.json'),
    outcome: join(run, 'outcome.json'),
  };
}

/** Everything that a sandbox puts in its folder, except the marker. Nothing else there is ever removed. */
export function contentsOf(layout: Layout): string[] {
  return [...USERS.map(layout.kubeconfig), layout.auditLog, layout.kubectl, layout.run];
}

export function defaultDir(env: System['env']): string {
  return join(userFolder(env, 'XDG_STATE_HOME', '.local/state'), 'sandbox');
}

/** Readable by the owner alone, and never seen half written. */
export function writePrivate(path: string, content: string | object): void {
  const text = typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`;
  writeFileSync(`${path}.new`, text, { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

/** A JSON file that the sandbox wrote, or undefined if it is absent or damaged. */
export function readState<T>(path: string): T | undefined {
  try {
    return JSON.parse(readFileSync(path, 'utf8')) ?? undefined;
  } catch {
    return undefined;
  }
}

/** The last lines of a program's output. */
export function tail(text: string): string[] {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  return lines.slice(-10).map((line) => line.slice(0, 400));
}

/** What the sandbox needs from `process`. */
export interface System {
  readonly env: Host['env'];
  readonly kill: (pid: number, signal: NodeJS.Signals) => void;
  /** Takes one line of progress, for a person. */
  readonly report: (line: string) => void;
}
