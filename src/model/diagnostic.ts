/** A place in the input. `file` is as the user named it, `<stdin>`, or a label for rendered output. */
export interface Source {
  readonly file: string;
  readonly line: number;
}

/** One row under a diagnostic: a hop of a cycle, the other place of a duplicate, an object at risk. */
export interface Detail {
  readonly resource?: string;
  readonly source?: Source;
  readonly text: string;
}

/** An expected problem. Anything thrown that is not a `KplanError` is a bug. */
export interface Diagnostic {
  readonly severity: 'error' | 'warning';
  /** Stable and kebab-case, such as `yaml-syntax` or `dependency-cycle`. */
  readonly code: string;
  /** One line that names the cause. It repeats neither `source` nor `resource`. */
  readonly message: string;
  readonly source?: Source;
  readonly resource?: string;
  readonly stack?: string;
  readonly details?: readonly Detail[];
  /** What to do next. */
  readonly hint?: string;
}

type Extras = Omit<Diagnostic, 'severity' | 'code' | 'message'>;

export function problem(code: string, message: string, extras: Extras = {}): Diagnostic {
  return { severity: 'error', code, message, ...extras };
}

export function warning(code: string, message: string, extras: Extras = {}): Diagnostic {
  return { severity: 'warning', code, message, ...extras };
}

/** Carries every diagnostic found so far, so that problems are reported together. */
export class KplanError extends Error {
  override readonly name: string = 'KplanError';
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super((diagnostics.find(isError) ?? diagnostics[0])?.message);
    this.diagnostics = diagnostics;
  }
}

export function isError(diagnostic: Diagnostic): boolean {
  return diagnostic.severity === 'error';
}

/** A `KplanError` with one problem, ready to throw. */
export function failure(code: string, message: string, extras: Extras = {}): KplanError {
  return new KplanError([problem(code, message, extras)]);
}

export function throwIfErrors(diagnostics: readonly Diagnostic[]): void {
  if (diagnostics.some(isError)) throw new KplanError(diagnostics);
}

export function formatSource({ file, line }: Source): string {
  return `${file}:${line}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Resolves to undefined in place of an expected failure. A bug is still thrown. */
export function unlessRefused<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => (error instanceof KplanError ? undefined : Promise.reject(error)));
}
