// kplan.yaml and variable files: the syntax of manifests, with a meaning of their own.

import { type FieldPath, type Json, valueAt } from '../../base/json.js';
import { type Diagnostic, KplanError, problem, type Source } from '../../model/diagnostic.js';
import { Builder, offsetOf } from './builder.js';
import { invalidYaml, ParseError, type ParseProblem } from './errors.js';
import { type Limit, noUsage } from './limits.js';
import { lineFinder } from './lines.js';
import { mapScalars, plainValue, type Scalar } from './scalars.js';
import { lineAt, refine } from './yaml-errors.js';
import { readByReference } from './yaml-reference.js';

/** A YAML or JSON file that configures kplan. */
export interface Settings {
  readonly value: Json;
  /** The line of a field, or of its nearest ancestor that is written. */
  readonly locate: (path: FieldPath) => Source;
}

/**
 * Scalars stay the text that was written, so that `1.10` and `no` survive, except in the fields that are `isTyped`:
 * there they mean what they would in a manifest. Throws a `KplanError`, which never quotes a value.
 */
export function parseSettings(text: string, file: string, isTyped: (path: FieldPath) => boolean): Settings {
  const lineOf = lineFinder(text);
  const sourceAt = (offset: number): Source => ({ file, line: lineOf(offset) });
  const placed = ({ diagnostic, at }: ParseProblem): Diagnostic => ({ ...diagnostic, source: sourceAt(at) });
  const builder = new SettingsBuilder('as written');
  try {
    const written = readByReference(text, builder, 'standard');
    if (builder.errors.length > 0) throw new KplanError(builder.errors.map(placed));
    // An alias may bring one scalar into fields of both sorts, so the file is read both ways.
    const typed = readByReference(text, new SettingsBuilder('typed'), 'standard');
    const value = mapScalars(written, (text, path) => (isTyped(path) ? (valueAt(typed, ...path) ?? text) : text));
    return { value, locate: (path) => sourceAt(offsetOf(builder.root, path)) };
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const found = placed(refine(error, text));
    const isBarePlaceholder = /[[{].*\$\{/.test(lineAt(text, error.at));
    const hint = isBarePlaceholder ? 'between brackets, put a value that holds "{" in quotes' : found.hint;
    throw new KplanError([{ ...found, hint }]);
  }
}

/** Unlike in a manifest, a key is always text and is never repeated, and it wins over `<<` wherever it stands. */
class SettingsBuilder extends Builder {
  readonly errors: ParseProblem[] = [];
  readonly #scalars: 'as written' | 'typed';

  constructor(scalars: 'as written' | 'typed') {
    super(noUsage(), true);
    this.#scalars = scalars;
  }

  override key(text: string, _isPlain: boolean, _tag: string | undefined, at: number): string {
    // The schema would drop it without a word.
    if (text === '__proto__')
      this.errors.push({ diagnostic: problem('invalid-name', 'the name "__proto__" cannot be used'), at });
    return text;
  }

  protected override resolve(text: string, isPlain: boolean, tag: string | undefined): Scalar {
    if (!isPlain || tag?.endsWith(':str')) return text;
    const value = plainValue(text);
    const fitsJson = typeof value !== 'number' || Number.isFinite(value);
    return value === null || (this.#scalars === 'typed' && fitsJson) ? value : text;
  }

  protected override repeated(key: string, at: number): void {
    this.errors.push(invalidYaml(`the key ${JSON.stringify(key)} is repeated`, at, 'remove one of them'));
  }

  protected override mergesOver(): boolean {
    return false;
  }

  override past(limit: Limit, at: number): ParseError {
    if (limit === 'nesting') return invalidYaml('it nests too deeply', at);
    return limit === 'aliasExpansion' ? this.circular(at) : super.past(limit, at);
  }

  protected override circular(at: number): ParseError {
    return invalidYaml('aliases expand too far', at, 'look for anchors that repeat anchors');
  }
}
