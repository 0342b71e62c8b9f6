import type { Diagnostic } from '../src/model/diagnostic.js';
import type { Host } from '../src/model/host.js';
import { formatDiagnostics } from '../src/ui/diagnostics.js';
import { type Style, styleFor } from '../src/ui/style.js';

export const EXIT = { success: 0, error: 1, changes: 2, interrupted: 130 } as const;

export function host(): Host {
  return {
    cwd: process.cwd(),
    env: process.env,
    pid: process.pid,
    // Merely touching `process.stdin` opens it.
    stdin: { [Symbol.asyncIterator]: () => process.stdin[Symbol.asyncIterator]() },
  };
}

export function hasColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== '0' : stream.isTTY === true && TERM !== 'dumb';
}

export function style(): Style {
  return styleFor(hasColour(process.stdout));
}

export function print(text: string): void {
  process.stdout.write(text);
}

export function complain(text: string): void {
  process.stderr.write(text);
}

export function report(diagnostics: readonly Diagnostic[]): void {
  complain(formatDiagnostics(diagnostics, styleFor(hasColour(process.stderr))));
}
