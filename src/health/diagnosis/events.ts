import { type JsonObject, numberAt, textAt } from '../../base/json.js';
import { oneLine, phrase } from '../../kube/health.js';

/** A core/v1 Event, whichever of the two event APIs wrote it. */
export interface Note {
  readonly kind?: string;
  readonly name?: string;
  readonly uid?: string;
  readonly container?: string;
  readonly reason: string;
  readonly message: string;
  readonly count: number;
  /** When it last happened, in whole seconds, which is all that most timestamps hold. */
  readonly at: number;
}

const MAX_SHOWN = 5;

export function secondsOf(timestamp: string | undefined): number {
  return Math.floor((Date.parse(timestamp ?? '') || 0) / 1000);
}

export function nameOf(object: JsonObject): string {
  return textAt(object, 'metadata', 'name') ?? '';
}

export function createdAt(object: JsonObject): number {
  return secondsOf(textAt(object, 'metadata', 'creationTimestamp'));
}

function noteOf(event: JsonObject): Note {
  return {
    kind: textAt(event, 'involvedObject', 'kind'),
    name: textAt(event, 'involvedObject', 'name'),
    uid: textAt(event, 'involvedObject', 'uid'),
    container: textAt(event, 'involvedObject', 'fieldPath')?.match(/\{(.+)\}$/)?.[1],
    reason: textAt(event, 'reason') ?? '',
    message: (textAt(event, 'message') ?? '').replace('(combined from similar events): ', ''),
    count: numberAt(event, 'series', 'count') ?? numberAt(event, 'count') ?? 1,
    at: secondsOf(
      textAt(event, 'series', 'lastObservedTime') ??
        textAt(event, 'lastTimestamp') ??
        textAt(event, 'eventTime') ??
        textAt(event, 'metadata', 'creationTimestamp'),
    ),
  };
}

export interface Notes {
  /** Every event, oldest first. */
  readonly all: readonly Note[];
  /** The events about this very object, oldest first. Events outlive it, and a StatefulSet's pods reuse names. */
  readonly about: (kind: string, object: JsonObject) => Note[];
}

export function readEvents(events: readonly JsonObject[]): Notes {
  const all = events.map(noteOf).sort((a, b) => a.at - b.at);
  const index = new Map<string, Note[]>();
  for (const note of all) {
    const key = `${note.kind}/${note.name}`;
    const notes = index.get(key);
    if (notes) notes.push(note);
    else index.set(key, [note]);
  }
  return {
    all,
    about: (kind, object) => {
      const uid = textAt(object, 'metadata', 'uid');
      return (index.get(`${kind}/${nameOf(object)}`) ?? []).filter((note) =>
        uid && note.uid ? note.uid === uid : since(note, createdAt(object)),
      );
    },
  };
}

/** An event with no time cannot be shown to be old. */
export function since(note: Note, seconds: number): boolean {
  return note.at === 0 || note.at >= seconds;
}

/** The latest few, as `Reason: message`. */
export function formatNotes(notes: readonly Note[]): string[] {
  const lines = notes.toSorted((a, b) => a.at - b.at).reverse();
  return [...new Set(lines.map((note) => oneLine(phrase(note.reason, note.message))))].slice(0, MAX_SHOWN).reverse();
}
