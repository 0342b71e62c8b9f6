import type { Json } from '../../base/json.js';
import { problem } from '../../model/diagnostic.js';
import { Builder, type FieldOffsets } from './builder.js';
import { invalidYaml, ParseError, type ParseProblem, UnsupportedSyntax } from './errors.js';
import { readJson } from './json.js';
import { noUsage, type Usage } from './limits.js';
import { readYaml } from './yaml.js';

/** One document of a file. Every offset in it counts from `start`. */
export type StreamDocument = { readonly start: number } & (
  | { readonly type: 'fault'; readonly fault: ParseProblem }
  | {
      readonly type: 'value';
      readonly value: Json;
      readonly length: number;
      readonly warnings: readonly ParseProblem[];
      /** The places of the document and of its list items. */
      readonly outline: FieldOffsets;
      /** Reads the document again, for the place of every field. */
      readonly allPlaces: () => FieldOffsets;
    }
);

/**
 * Splits a file as kubectl does. One that starts with `{` is a series of JSON values for as long as that works, and
 * YAML from there on. YAML is cut at every line that starts with `---`, before any of it is parsed.
 */
export function* readStream(text: string, usage: Usage): Generator<StreamDocument> {
  let start = 0;
  let jsonFault: ParseProblem | undefined;
  for (let more = /^\s*\{/.test(text); more && start < text.length; ) {
    const rest = text.slice(start);
    try {
      const reading = attempt(rest, start, usage, readJsonDocument);
      yield reading;
      if (reading.type === 'fault') return;
      start += reading.length;
      more = /[{n]/.test(text.charAt(start));
    } catch (error) {
      if (!(error instanceof UnsupportedSyntax)) throw error;
      if (/^\s*\{\s*"/.test(rest)) jsonFault = invalidJson(rest, error.at);
      more = false;
    }
  }

  while (start < text.length) {
    // `cat` leaves a file's byte order mark in the middle of a stream.
    if (text[start] === '\uFEFF') start++;
    const isSeparator = text.startsWith('---', start);
    const end = text.indexOf(isSeparator ? '\n' : '\n---', start) + 1 || text.length;
    const piece = text.slice(start, end);
    if (!isSeparator) {
      const reading = attempt(piece, start, usage, readYamlDocument);
      const isBroken = reading.type === 'fault' && reading.fault.diagnostic.code === 'yaml-syntax';
      yield isBroken && jsonFault ? { ...reading, fault: jsonFault } : reading;
    } else if (!/^---\s*(?:#|$)/.test(piece)) {
      const hint = 'a line that starts with "---" ends a document, even within a value, and may hold only a comment';
      yield { type: 'fault', start, fault: invalidYaml('text follows a document separator', 0, hint) };
    }
    jsonFault = undefined;
    start = end;
  }
}

type Reader = (text: string, newBuilder: () => Builder) => { value: Json; builder: Builder; length: number };

const readYamlDocument: Reader = (text, newBuilder) => ({ ...readYaml(text, newBuilder), length: text.length });

const readJsonDocument: Reader = (text, newBuilder) => {
  const builder = newBuilder();
  const { value, end } = readJson(text, builder);
  return { value, builder, length: end };
};

function attempt(text: string, start: number, usage: Usage, read: Reader): StreamDocument {
  try {
    const { value, builder, length } = read(text, () => new Builder(usage, false));
    usage.aliasExpansion += builder.expansion;
    const allPlaces = placesOf(text, read);
    return { type: 'value', start, value, length, warnings: builder.warnings, outline: builder.root, allPlaces };
  } catch (error) {
    if (error instanceof ParseError) return { type: 'fault', start, fault: error };
    throw error;
  }
}

function placesOf(text: string, read: Reader): () => FieldOffsets {
  return () => read(text, () => new Builder(noUsage(), true)).builder.root;
}

function invalidJson(text: string, at: number): ParseProblem {
  const cause = at < text.length ? 'unexpected text' : 'it ends too early';
  const hint = 'look for a missing comma, quote or bracket';
  return { diagnostic: problem('json-syntax', `invalid JSON: ${cause}`, { hint }), at: Math.min(at, text.length - 1) };
}
