import { hashOf, stringifyJson } from '../base/json.js';
import { explained } from '../kube/refusal.js';
import { type Diagnostic, KplanError } from '../model/diagnostic.js';
import { splitStepKey, stepKey } from '../model/plan.js';
import type { Decision } from '../plan/decision.js';
import { noteText } from '../plan/notes.js';
import type { Emit } from './options.js';

/** A problem that lasts is named again after this long. */
const REMINDER_MS = 600_000;

/** Says each drift and each problem once, however many passes come across it. */
export class Reporter {
  readonly #emit: Emit;
  readonly #drifting = new Map<string, string>();
  readonly #said = new Map<string, number>();

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  get count(): number {
    return this.#drifting.size;
  }

  has(key: string): boolean {
    return this.#drifting.has(key);
  }

  found(stack: string, { resource, action, changes, notes }: Decision): void {
    const state = hashOf('', stringifyJson([action, changes]));
    if (this.#drifting.get(stepKey(stack, resource)) === state) return;
    this.#drifting.set(stepKey(stack, resource), state);
    this.#emit({ type: 'drift.found', resource, action, changes, notes: notes.map(noteText) }, stack);
  }

  clear(key: string): void {
    const [stack, resource] = splitStepKey(key);
    if (this.#drifting.delete(key)) this.#emit({ type: 'drift.cleared', resource }, stack);
  }

  clearAllBut(keys: ReadonlySet<string>): void {
    for (const key of this.#drifting.keys()) if (!keys.has(key)) this.clear(key);
  }

  say(diagnostics: readonly Diagnostic[]): void {
    for (const [text, at] of this.#said) if (Date.now() - at > REMINDER_MS) this.#said.delete(text);
    for (const diagnostic of diagnostics) {
      const text = stringifyJson(diagnostic);
      if (this.#said.has(text)) continue;
      this.#said.set(text, Date.now());
      this.#emit({ type: 'diagnostic', diagnostic }, diagnostic.stack);
    }
  }

  /** Throws it on if it is a bug. */
  sayError(thrown: unknown): readonly Diagnostic[] {
    const error = explained(thrown);
    if (!(error instanceof KplanError)) throw error;
    this.say(error.diagnostics);
    return error.diagnostics;
  }

  /** From now on, a problem that was said before is news. */
  forgetProblems(): void {
    this.#said.clear();
  }
}
