import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { type Detail, type Diagnostic, failure, KplanError, messageOf, warning } from '../../model/diagnostic.js';
import { LIMITS, pastLimit } from '../syntax/limits.js';
import type { Reading } from './reading.js';

/** One run of one of the user's programs. */
export interface Job {
  /** Programs with their arguments. The first that is installed is run. */
  readonly commands: readonly (readonly [program: string, ...args: string[]])[];
  /** Completes "could not": `render the chart web`. */
  readonly purpose: string;
  readonly input?: Uint8Array | string;
  /** Hides what the program must not be heard to say. */
  readonly mask?: (text: string) => string;
}

export interface Output {
  readonly program: string;
  readonly stdout: Buffer;
  /** Its standard error. */
  readonly remarks: readonly Detail[];
}

const MOST_STDERR = 1024 * 1024;
const MOST_LINES = 30;
const LONGEST_LINE = 2000;

/** Runs a program with no shell, and keeps what it prints in memory. Throws a `KplanError` unless it succeeds. */
export async function runProgram(job: Job, reading: Reading): Promise<Output> {
  for (const [program, ...args] of job.commands) {
    const ended = await run(program, args, job.input, reading).catch((error: unknown) => {
      if (error instanceof KplanError) throw error;
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw failure('renderer-failed', `cannot run ${program} to ${job.purpose}: ${messageOf(error)}`);
    });
    if (!ended) continue;
    const remarks = excerpt(job.mask?.(ended.stderr) ?? ended.stderr);
    if (ended.code === 0) return { program, stdout: ended.stdout, remarks };
    const how = ended.signal ? `ended by ${ended.signal}` : `exit code ${ended.code}`;
    throw failure('renderer-failed', `${program} could not ${job.purpose} (${how})`, {
      details: remarks,
    });
  }
  const names = job.commands.map(([program]) => program).join(' or ');
  throw failure('renderer-missing', `${names} is needed to ${job.purpose}, and is not on PATH`, {
    hint: `install ${names}, or add its folder to PATH`,
  });
}

/** What a program said although it succeeded. */
export function remarksOf({ program, remarks }: Output, label: string): Diagnostic[] {
  return remarks.length === 0
    ? []
    : [warning('renderer-warning', `${program} warns about ${label}`, { details: remarks })];
}

export function printedNothing({ program, remarks }: Output, label: string): KplanError {
  return failure('renderer-empty', `${program} printed no objects for ${label}, so nothing is pruned`, {
    details: remarks,
    hint: 'to remove its objects, take it out of the sources, or use "kplan destroy"',
  });
}

interface Ended {
  readonly code: number | null;
  readonly signal: string | null;
  readonly stdout: Buffer;
  readonly stderr: string;
}

function run(program: string, args: readonly string[], input: Job['input'], { host, usage }: Reading): Promise<Ended> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd: host.cwd, env: host.env });
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = '';
    child.on('error', reject);
    child.on('close', (code, signal) => resolve({ code, signal, stdout: Buffer.concat(chunks), stderr }));
    child.stdout.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (usage.bytes + size <= LIMITS.inputSize) return void chunks.push(chunk);
      chunks.length = 0;
      child.stdout.destroy();
      child.kill();
      reject(new KplanError([pastLimit('inputSize')]));
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (stderr.length < MOST_STDERR) stderr += text;
    });
    // A program that fails early closes its input, and its exit code says more than the broken pipe.
    child.stdin.on('error', () => {}).end(input);
  });
}

function excerpt(stderr: string): Detail[] {
  const lines = stripVTControlCharacters(stderr)
    .split(/[\r\n]/)
    .filter((line) => line.trim() !== '');
  const shown = lines.length > MOST_LINES ? lines.toSpliced(MOST_LINES / 2, lines.length - MOST_LINES, '...') : lines;
  return shown.map((line) => ({ text: line.trimEnd().slice(0, LONGEST_LINE) }));
}
