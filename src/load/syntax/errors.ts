import { type Diagnostic, problem } from '../../model/diagnostic.js';

/** A diagnostic at an offset in the text being read. It never quotes a value, which could be a Secret's. */
export interface ParseProblem {
  readonly diagnostic: Diagnostic;
  readonly at: number;
}

/** Ends the reading of one document. */
export class ParseError extends Error implements ParseProblem {
  readonly diagnostic: Diagnostic;
  readonly at: number;

  constructor(diagnostic: Diagnostic, at: number) {
    super(diagnostic.message);
    this.diagnostic = diagnostic;
    this.at = at;
  }
}

/** The JSON reader or the fast YAML reader met something that it leaves to a more general one. */
export class UnsupportedSyntax extends Error {
  readonly at: number;

  constructor(at: number) {
    super('unsupported syntax');
    this.at = at;
  }
}

export function invalidYaml(cause: string, at: number, hint?: string): ParseError {
  return new ParseError(problem('yaml-syntax', `invalid YAML: ${cause}`, { hint }), at);
}
