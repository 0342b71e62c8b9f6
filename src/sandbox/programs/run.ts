import { execFile } from 'node:child_process';
import { startTrace } from '../../base/trace.js';
import type { System } from '../layout.js';

/** Runs a program to its end and gives its standard output. The message of a failure is all that it printed. */
export function runProgram(file: string, args: readonly string[], env?: System['env']): Promise<string> {
  const traceAs = startTrace({ type: 'program', command: [file, ...args] });
  return new Promise((resolve, reject) => {
    execFile(file, args, { env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      const end = error?.signal ?? error?.code ?? 0;
      traceAs(typeof end === 'number' ? `exit ${end}` : end);
      if (error) reject(new Error(`${stdout}${stderr}`.trim() || error.message));
      else resolve(stdout);
    }).stdin?.end();
  });
}
