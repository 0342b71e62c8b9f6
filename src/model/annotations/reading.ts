import type { Source } from '../diagnostic.js';
import type { Hook, Intent } from '../intent.js';
import type { JsonObject } from '../json.js';
import { nearest } from '../nearest.js';

/** An intent while the keys of one object are being read. */
export type Draft = { -readonly [Field in keyof Intent]: Intent[Field] } & { cleanUp: Hook['cleanUp'] };

/** One annotation of one object. */
export interface Reading {
  readonly key: string;
  /** Trimmed. */
  readonly value: string;
  readonly manifest: JsonObject;
  readonly draft: Draft;
  readonly source: () => Source;
  /** Whether the object also has another annotation. */
  readonly has: (key: string) => boolean;
  /** Reports an error. `complaint` follows the key. */
  readonly reject: (complaint: string, hint: string) => void;
  /** Warns that `what` has no effect. */
  readonly ignore: (what: string, hint: string) => void;
}

export type Reader = (reading: Reading) => void;

/** The items of a list that is split by commas or lines. */
export function itemsOf(value: string): string[] {
  return value
    .split(/[,\n]/)
    .map((item) => item.trim())
    .filter(Boolean);
}

/** What `word` means, in any letter case. One that is not in `meanings` is reported. */
export function choose<T>(reading: Reading, meanings: Readonly<Record<string, T>>, word: string): T | undefined {
  const words = Object.keys(meanings);
  const known = words.find((candidate) => candidate.toLowerCase() === word.toLowerCase());
  if (known !== undefined) return meanings[known];
  const choices = words.filter(Boolean);
  const meant = word && nearest(word, choices);
  reading.reject(`cannot be "${word}"`, meant ? `did you mean "${meant}"?` : `use one of: ${choices.join(', ')}`);
  return undefined;
}

export function chooseEach<T>(reading: Reading, meanings: Readonly<Record<string, T>>): T[] {
  const words = itemsOf(reading.value);
  return words.map((word) => choose(reading, meanings, word)).filter((meaning) => meaning !== undefined);
}

/** A key whose value picks what it sets. */
export function oneOf(meanings: Readonly<Record<string, Partial<Intent>>>): Reader {
  return (reading) => merge(reading.draft, choose(reading, meanings, reading.value) ?? {});
}

/** When two keys ask for different modes, the one that writes less wins. */
const MODES: readonly Intent['mode'][] = ['apply', 'create-only', 'await', 'skip'];

export function merge(draft: Draft, fields: Partial<Intent>): void {
  const { mode = draft.mode } = fields;
  Object.assign(draft, fields, { mode: MODES.indexOf(mode) > MODES.indexOf(draft.mode) ? mode : draft.mode });
}
