import { compareText } from '../base/collections.js';
import { type JsonObject, objectAt, stringifyJson, textAt } from '../base/json.js';
import { nearest } from '../base/nearest.js';
import { type Diagnostic, problem, type Source, warning } from '../model/diagnostic.js';
import { type Directives, NO_DIRECTIVES } from '../model/directives.js';
import type { Document } from '../model/resource.js';
import type { AnnotationReader, PartialDirectives } from './reading.js';
import { FLUX_PREFIX, placesOf, spellings } from './spellings.js';

const OWN_PREFIX = 'kplan.dev/';

let table: [name: string, read: AnnotationReader][] | undefined;

function spellingOf(key: string): { order: number; read: AnnotationReader } | undefined {
  table ??= Object.entries(spellings());
  const order = table.findIndex(([name]) => (name.endsWith('*') ? key.startsWith(name.slice(0, -1)) : key === name));
  const read = table[order]?.[1];
  return read && { order, read };
}

/**
 * What an object's annotations ask for, whichever tool they were written for. It also serves live objects. A
 * warning's message names only the key, so that equal messages can be shown once for the whole input.
 */
export function readDirectives(
  manifest: JsonObject,
  locate: Document['locate'],
): { directives: Directives; diagnostics: Diagnostic[] } {
  const diagnostics: Diagnostic[] = [];
  if (manifest.kind === 'Config' && textAt(manifest, 'apiVersion')?.startsWith('kapp.k14s.io/')) {
    return { directives: { ...NO_DIRECTIVES, mode: 'skip' }, diagnostics };
  }

  const annotations = objectAt(manifest, 'metadata', 'annotations');
  const found: { field: 'annotations' | 'labels'; key: string; order: number; read: AnnotationReader }[] = [];
  for (const field of ['labels', 'annotations'] as const) {
    for (const key of Object.keys(objectAt(manifest, 'metadata', field))) {
      const name = key.toLowerCase().startsWith(FLUX_PREFIX) ? key.toLowerCase() : key;
      if (!placesOf(name).includes(field)) continue;
      const spelling = spellingOf(name);
      if (spelling) found.push({ field, key, ...spelling });
      else if (key.startsWith(OWN_PREFIX)) diagnostics.push(unknownKey(key, locate(['metadata', field, key])));
    }
  }
  if (found.length === 0) return { directives: NO_DIRECTIVES, diagnostics };

  const draft: PartialDirectives = { ...NO_DIRECTIVES };
  found.sort((a, b) => a.order - b.order || compareText(a.key, b.key));
  for (const { field, key, read } of found) {
    let place: Source | undefined;
    const source = (): Source => (place ??= locate(['metadata', field, key]));
    const refuse = (complaint: string, hint: string): void => {
      diagnostics.push(problem('bad-annotation', `${key} ${complaint}`, { source: source(), hint }));
    };
    const complaints: [complaint: string, hint: string][] = [];
    const reject: typeof refuse = isOwn(key) ? refuse : (...complaint) => void complaints.push(complaint);
    const ignore = (what: string, hint: string): void => {
      diagnostics.push(warning('ignored-annotation', `kplan does not honour ${what}`, { source: source(), hint }));
    };
    const value = objectAt(manifest, 'metadata', field)[key] ?? '';
    const text = typeof value === 'string' ? value.trim() : stringifyJson(value);
    const has = (other: string): boolean => Boolean(annotations[other]);
    const before = { ...draft };
    read({ key, value: text, manifest, draft, source, has, reject, refuse, ignore });
    for (const [complaint, hint] of complaints) {
      const message = `${key} ${complaint}; ${effectOf(before, draft)}`;
      diagnostics.push(warning('bad-annotation', message, { source: source(), hint }));
    }
  }

  const { cleanUp, ...directives } = draft;
  if (directives.hook && cleanUp) directives.hook = { ...directives.hook, cleanUp };
  return { directives, diagnostics };
}

function isOwn(key: string): boolean {
  return key.startsWith(OWN_PREFIX) || key === 'dependsOn';
}

/** What came of a value that could not be read. */
function effectOf(before: PartialDirectives, after: PartialDirectives): string {
  if (after.mode === 'skip' && before.mode !== 'skip') return 'the object is not applied';
  return after.keep === before.keep ? 'that is ignored' : 'to be safe, the object is kept from deletion';
}

function unknownKey(key: string, source: Source): Diagnostic {
  const own = Object.keys(spellings()).flatMap((name) => name.split(OWN_PREFIX)[1] ?? []);
  const meant = nearest(key.slice(OWN_PREFIX.length), own);
  return warning('unknown-annotation', `${key} is not an annotation of kplan`, {
    source,
    hint: meant ? `did you mean ${OWN_PREFIX}${meant}?` : 'docs/annotations.md lists them',
  });
}

/** For an object that is in no file, such as a live one, and whose faults are not to be reported. */
export function directivesOf(object: JsonObject): Directives {
  return readDirectives(object, () => ({ file: '', line: 0 })).directives;
}
