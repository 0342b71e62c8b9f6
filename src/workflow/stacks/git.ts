import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { trace } from '../../base/trace.js';
import type { Host } from '../../model/host.js';

/** What git prints in a folder, or undefined if there is no git, no repository or no answer. */
export async function git(folder: string, args: readonly string[], { env }: Host): Promise<string | undefined> {
  const began = performance.now();
  const stdout = await promisify(execFile)('git', args, { cwd: folder, env }).then(
    (output) => output.stdout,
    () => undefined,
  );
  const outcome = stdout === undefined ? 'failed' : 'exit 0';
  trace({ type: 'program', command: ['git', ...args], outcome, durationMs: performance.now() - began });
  return stdout?.trim() || undefined;
}

/** One spelling for a remote, whether it is cloned by HTTPS or SSH, with or without credentials. */
export function canonicalRemote(url: string): string {
  const [, host, path] =
    /^(?:[\w+]+:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?|(?:[^/]*@)?([^/:]+):)(.*)$/
      .exec(url)
      ?.filter((part) => part !== undefined) ?? [];
  return (host === undefined ? url : `${host}/${path}`)
    .replace(/\/+/g, '/')
    .replace(/(\.git)?\/?$/, '')
    .toLowerCase();
}
