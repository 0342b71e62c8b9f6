import type { JsonObject } from '../base/json.js';
import { nearest } from '../base/nearest.js';
import type { Source } from '../model/diagnostic.js';
import type { Directives, Hook } from '../model/directives.js';

/** The directives while the keys of one object are being read. */
export type PartialDirectives = { -readonly [Field in keyof Directives]: Directives[Field] } & {
  /** Absent while no key has replaced the default. */
  cleanUp?: Hook['cleanUp'];
};

/** One annotation of one object. */
export interface Annotation {
  readonly key: string;
  /** Trimmed. */
  readonly value: string;
  readonly manifest: JsonObject;
  readonly draft: PartialDirectives;
  readonly source: () => Source;
  /** Whether the object also has another annotation. */
  readonly has: (key: string) => boolean;
  /** Reports a bad value: an error for kplan's own key, and a warning for another tool's. `complaint` follows the key. */
  readonly reject: (complaint: string, hint: string) => void;
  /** Reports an error, whoever's key it is. */
  readonly refuse: (complaint: string, hint: string) => void;
  /** Warns that `what` has no effect. */
  readonly ignore: (what: string, hint: string) => void;
}

export type AnnotationReader = (annotation: Annotation) => void;

/** The items of a list that is split by commas or lines. */
export function itemsOf(value: string): string[] {
  return value
    .split(/[,\n]/)
    .map((item) => item.trim())
    .filter(Boolean);
}

/** What `word` means, in any letter case. One that is not in `meanings` is reported. */
export function choose<T>(annotation: Annotation, meanings: Readonly<Record<string, T>>, word: string): T | undefined {
  const words = Object.keys(meanings);
  const known = words.find((candidate) => candidate.toLowerCase() === word.toLowerCase());
  if (known !== undefined) return meanings[known];
  const choices = words.filter(Boolean);
  const meant = word && nearest(word, choices);
  annotation.reject(`cannot be "${word}"`, meant ? `did you mean "${meant}"?` : `use one of: ${choices.join(', ')}`);
  return undefined;
}

export function chooseEach<T>(annotation: Annotation, meanings: Readonly<Record<string, T>>): T[] {
  return itemsOf(annotation.value).flatMap((word) => choose(annotation, meanings, word) ?? []);
}

/** A key whose value picks what it sets. */
export function oneOf(meanings: Readonly<Record<string, Partial<Directives>>>): AnnotationReader {
  return (annotation) => merge(annotation.draft, choose(annotation, meanings, annotation.value) ?? {});
}

/** A key that matters only with one of these values, in any letter case. Its own tool passes over any other. */
export function when(values: readonly string[], ...readers: AnnotationReader[]): AnnotationReader {
  return (annotation) => {
    if (values.includes(annotation.value.toLowerCase())) for (const read of readers) read(annotation);
  };
}

export function sets(fields: Partial<Directives>): AnnotationReader {
  return ({ draft }) => merge(draft, fields);
}

/** When two keys ask for different modes, the one that writes less wins. */
const MODES: readonly Directives['mode'][] = ['apply', 'create-only', 'await', 'skip'];

export function merge(draft: PartialDirectives, fields: Partial<Directives>): void {
  const { mode = draft.mode } = fields;
  Object.assign(draft, fields, { mode: MODES.indexOf(mode) > MODES.indexOf(draft.mode) ? mode : draft.mode });
}
