import type { Draft, Reader } from './annotations/reading.js';
import { spellings } from './annotations/spellings.js';
import { type Diagnostic, problem, type Source, warning } from './diagnostic.js';
import { compareText } from './id.js';
import { type Intent, NO_INTENT } from './intent.js';
import { type JsonObject, objectAt, stringifyJson, textAt } from './json.js';
import { nearest } from './nearest.js';
import type { Document } from './resource.js';

const OWN_PREFIX = 'kplan.dev/';
const FLUX_PREFIX = 'kustomize.toolkit.fluxcd.io/';

interface Spelling {
  readonly key: string;
  readonly read: Reader;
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
export function readIntent(
  manifest: JsonObject,
  locate: Document['locate'],
): { intent: Intent; diagnostics: Diagnostic[] } {
  const diagnostics: Diagnostic[] = [];
  if (manifest.kind === 'Config' && textAt(manifest, 'apiVersion')?.startsWith('kapp.k14s.io/')) {
    return { intent: { ...NO_INTENT, mode: 'skip' }, diagnostics };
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
  if (found.length === 0) return { intent: NO_INTENT, diagnostics };

  const draft: Draft = { ...NO_INTENT, cleanUp: [] };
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

  const { cleanUp, ...intent } = draft;
  if (intent.hook && cleanUp.length > 0) intent.hook = { ...intent.hook, cleanUp };
  return { intent, diagnostics };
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

export const HELM_RELEASE = 'Helm release';

/** A `managed-by: Helm` label is no mark: `helm template` writes it too. */
const OWNER_MARKS: readonly { key: string; owner: string; name?: (value: string) => string | undefined }[] = [
  { key: 'meta.helm.sh/release-name', owner: HELM_RELEASE },
  { key: 'argocd.argoproj.io/tracking-id', owner: 'Argo CD application', name: (value) => value.split(':')[0] },
  { key: 'kustomize.toolkit.fluxcd.io/name', owner: 'Flux Kustomization' },
  { key: 'kapp.k14s.io/app', owner: 'kapp app' },
  { key: 'config.k8s.io/owning-inventory', owner: 'kpt inventory' },
];

/** The other tool that has marked a live object as its own, such as `Helm release podinfo`. */
export function foreignOwner(live: JsonObject): string | undefined {
  for (const { key, owner, name } of OWNER_MARKS) {
    const value = textAt(live, 'metadata', 'annotations', key) || textAt(live, 'metadata', 'labels', key);
    if (value) return `${owner} ${name?.(value) ?? value}`;
  }
  return undefined;
}
