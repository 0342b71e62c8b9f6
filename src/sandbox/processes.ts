import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Diagnostic, problem } from '../model/diagnostic.js';
import { type Layout, readState, type System, tail, writePrivate } from './layout.js';

interface Command {
  readonly name: string;
  readonly file: string;
  readonly args: readonly string[];
  readonly env: System['env'];
  readonly detached?: boolean;
}

export interface StartedProcess {
  readonly child: ChildProcess;
  readonly ended: Promise<void>;
  readonly hasEnded: () => boolean;
}

/** When a running process started. With its pid, that tells it from any later process that is given the same pid. */
function startTimeOf(pid: number): string | undefined {
  try {
    if (existsSync('/proc/self/stat')) {
      const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      const bootId = '/proc/sys/kernel/random/boot_id';
      const boot = existsSync(bootId) ? readFileSync(bootId, 'utf8').trim() : '';
      return fields[0] === 'Z' ? undefined : `${boot} ${fields[19]}`;
    }
    const options = { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' } } as const;
    const [state, ...began] = execFileSync('/bin/ps', ['-o', 'state=,lstart=', '-p', String(pid)], options)
      .trim()
      .split(/\s+/);
    return state?.startsWith('Z') ? undefined : began.join(' ');
  } catch {
    return undefined;
  }
}

/** Starts a program in the sandbox's `run` folder, with its output in its log and its pid in a file. */
export function start(layout: Layout, { name, file, args, env, detached = false }: Command): StartedProcess {
  const log = openSync(layout.log(name), 'a', 0o600);
  const child = spawn(file, args, { cwd: layout.run, env, detached, stdio: ['ignore', log, log] });
  closeSync(log);
  if (child.pid) writePrivate(layout.pid(name), { pid: child.pid, birth: startTimeOf(child.pid) });
  const ended = once(child, 'exit').then(
    () => undefined,
    (error: Error) => appendFileSync(layout.log(name), `${error.message}\n`),
  );
  return { child, ended, hasEnded: () => child.exitCode !== null || child.signalCode !== null };
}

/** The recorded pid of a program, if that same process still runs. */
export function livePid(layout: Layout, name: string): number | undefined {
  const { pid, birth } = readState<{ pid?: number; birth?: string }>(layout.pid(name)) ?? {};
  return pid !== undefined && Number.isInteger(pid) && pid > 1 && birth && startTimeOf(pid) === birth ? pid : undefined;
}

/** Stops a program that `start` started, trying each signal in turn for a few seconds. */
export async function stop(layout: Layout, name: string, signals: NodeJS.Signals[], system: System): Promise<void> {
  for (const signal of signals) {
    const pid = livePid(layout, name);
    if (pid === undefined) return;
    try {
      system.kill(pid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
    const deadline = Date.now() + 5000;
    while (livePid(layout, name) !== undefined && Date.now() < deadline) await sleep(20);
  }
}

/** A failure to start, with the end of the program's log. */
export function startProblem(layout: Layout, name: string, what: string): Diagnostic {
  const log = existsSync(layout.log(name)) ? readFileSync(layout.log(name), 'utf8') : '';
  return problem('sandbox-start', `${name} ${what}`, {
    details: tail(log).map((text) => ({ text })),
    hint: `the whole log is in ${layout.log(name)}`,
  });
}
