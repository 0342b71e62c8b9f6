import { type Diagnostic, problem } from '../../model/diagnostic.js';

/** A diagnostic at an offset in the text being read. It never quotes a value, which could be a Secret's. */
export interface Finding {
  readonly diagnostic: Diagnostic;
  readonly at: number;
}

/** Ends the reading of one document. */
export class Fault extends Error implements Finding {
  readonly diagnostic: Diagnostic;
  readonly at: number;

  constructor(diagnostic: Diagnostic, at: number) {
    super(diagnostic.message);
    this.diagnostic = diagnostic;
    this.at = at;
  }
}

/** A quick reader met something that it leaves to a more general one. */
export class Unusual extends Error {
  readonly at: number;

  constructor(at: number) {
    super('unusual syntax');
    this.at = at;
  }
}

export function invalidYaml(cause: string, at: number, hint?: string): Fault {
  return new Fault(problem('yaml-syntax', `invalid YAML: ${cause}`, { hint }), at);
}
