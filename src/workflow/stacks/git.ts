import { execFile } from 'node:child_process';
import { startTrace } from '../../base/trace.js';
import type { Host } from '../../model/host.js';

/** What git prints in a folder, or undefined if there is no git, no repository or no answer. */
export function git(folder: string, args: readonly string[], { env }: Host): Promise<string | undefined> {
  const traceAs = startTrace({ type: 'program', command: ['git', ...args] });
  return new Promise((resolve) => {
    execFile('git', args, { cwd: folder, env }, (error, stdout) => {
      traceAs(error?.code === 'ENOENT' ? 'not on PATH' : `exit code ${error ? error.code : 0}`);
      resolve((!error && stdout.trim()) || undefined);
    });
  });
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
