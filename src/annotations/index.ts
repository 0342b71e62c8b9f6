import { compareText } from '../base/collections.js';
import { type JsonObject, objectAt, stringifyJson, textAt } from '../base/json.js';
import { nearest } from '../base/nearest.js';
import { type Diagnostic, problem, type Source, warning } from '../model/diagnostic.js';
import { type Directives, NO_DIRECTIVES } from '../model/directives.js';
import type { Document } from '../model/resource.js';
import type { AnnotationReader, PartialDirectives } from './reading.js';
import { spellings } from './spellings.js';

const OWN_PREFIX = 'kplan.dev/';
const FLUX_PREFIX = 'kustomize.toolkit.fluxcd.io/';

interface Spelling {
  readonly key: string;
  readonly read: AnnotationReader;
  readonly order: number;
}

let table: { exact: Map<string, Spelling>; open: Spelling[] } | undefined;

function spellingOf(key: string): Spelling | undefined {
  if (!table) {
    const all = Object.entries(spellings()).map(([name, read], order) => ({ key: name, read, order }));
    table = {
      exact: new Map(all.map((spelling) => [spelling.key, spelling])),
      open: all.filter((one) => one.key.endsWith('*')).map((one) => ({ ...one, key: one.key.slice(0, -1) })),
    };
  }
  return table.exact.get(key) ?? table.open.find((spelling) => key.startsWith(spelling.key));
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
  const found: { field: 'annotations' | 'labels'; key: string; spelling: Spelling }[] = [];
  for (const field of ['labels', 'annotations'] as const) {
    for (const key of Object.keys(objectAt(manifest, 'metadata', field))) {
      const flux = key.toLowerCase().startsWith(FLUX_PREFIX);
      if (field === 'labels' && !flux) continue;
      const spelling = spellingOf(flux ? key.toLowerCase() : key);
      if (spelling) found.push({ field, key, spelling });
      else if (key.startsWith(OWN_PREFIX)) diagnostics.push(unknownKey(key, locate(['metadata', field, key])));
    }
  }
  if (found.length === 0) return { directives: NO_DIRECTIVES, diagnostics };

  const draft: PartialDirectives = { ...NO_DIRECTIVES, cleanUp: [] };
  found.sort((a, b) => a.spelling.order - b.spelling.order || compareText(a.key, b.key));
  for (const { field, key, spelling } of found) {
    let place: Source | undefined;
    const source = (): Source => (place ??= locate(['metadata', field, key]));
    const reject = (complaint: string, hint: string): void => {
      diagnostics.push(problem('bad-annotation', `${key} ${complaint}`, { source: source(), hint }));
    };
    const ignore = (what: string, hint: string): void => {
      diagnostics.push(warning('ignored-annotation', `kplan does not honour ${what}`, { source: source(), hint }));
    };
    const value = objectAt(manifest, 'metadata', field)[key] ?? '';
    const text = typeof value === 'string' ? value.trim() : stringifyJson(value);
    const has = (other: string): boolean => Boolean(annotations[other]);
    spelling.read({ key, value: text, manifest, draft, source, has, reject, ignore });
  }

  const { cleanUp, ...directives } = draft;
  if (directives.hook && cleanUp.length > 0) directives.hook = { ...directives.hook, cleanUp };
  return { directives, diagnostics };
}

function unknownKey(key: string, source: Source): Diagnostic {
  const own = Object.keys(spellings()).filter((name) => name.startsWith(OWN_PREFIX));
  const meant = nearest(
    key.slice(OWN_PREFIX.length),
    own.map((name) => name.slice(OWN_PREFIX.length)),
  );
  return warning('unknown-annotation', `${key} is not an annotation of kplan`, {
    source,
    hint: meant ? `did you mean ${OWN_PREFIX}${meant}?` : 'docs/annotations.md lists them',
  });
}
