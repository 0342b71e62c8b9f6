import { readDirectives } from '../../annotations/index.js';
import { compareText, groupBy } from '../../base/collections.js';
import { objectAt, textAt, withValue } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import { type Diagnostic, isError, problem } from '../../model/diagnostic.js';
import { type Directives, NO_DIRECTIVES } from '../../model/directives.js';
import { formatId, type GroupKind, type Ref, refOf } from '../../model/id.js';
import { namespaceOfRelease } from '../../model/release.js';
import type { Document, Resource } from '../../model/resource.js';
import { checkEncryption, checkLabels, checkName, checkType, isPathSegment } from './checks.js';
import { dropDuplicates } from './duplicates.js';
import { normalize } from './normalize.js';
import { type Definitions, definitionsIn, hasPlainStatus, isNamespacedKind } from './scope.js';
import { foldSecret } from './secrets.js';

export interface IdentifyOptions {
  /** For namespaced objects that name none. */
  readonly namespace: string;
  /** The scope of a kind as the cluster has it, or undefined if the cluster does not know the kind. */
  readonly isNamespaced?: (groupKind: GroupKind) => boolean | undefined;
}

export interface Identified {
  /** Sorted by id. Incomplete if any diagnostic is an error, so nothing may then be planned from them. */
  readonly resources: Resource[];
  /** The objects that a mark says not to apply. Their manifests hold only their identity and that mark. */
  readonly skipped: Resource[];
  readonly diagnostics: Diagnostic[];
}

/** Gives each document its id, namespace and directives. The documents are left as they were. */
export function identify(documents: readonly Document[], options: IdentifyOptions): Identified {
  if (options.namespace === '' || !isPathSegment(options.namespace)) {
    const message = `${JSON.stringify(options.namespace)} cannot be the name of a namespace`;
    return { resources: [], skipped: [], diagnostics: [problem('invalid-name', message)] };
  }
  const definitions = definitionsIn(documents);
  const results = documents.map((document) => identifyDocument(withQuotedHook(document), definitions, options));
  const unique = dropDuplicates(results.flatMap(({ resource }) => resource ?? []));
  const skipped = new Map(results.flatMap(({ skipped }) => (skipped ? [[skipped.id, skipped]] : [])));
  // Local configuration may share its name with an object that is applied.
  for (const { id } of unique.resources) skipped.delete(id);
  const byId = (a: Resource, b: Resource): number => compareText(a.id, b.id);
  return {
    resources: unique.resources.sort(byId),
    skipped: [...skipped.values()].sort(byId),
    diagnostics: [...collapseWarnings(results.flatMap(({ diagnostics }) => diagnostics)), ...unique.diagnostics],
  };
}

function identifyDocument(
  document: Document,
  definitions: Definitions,
  options: IdentifyOptions,
): { resource?: Resource; skipped?: Resource; diagnostics: Diagnostic[] } {
  const encrypted = checkEncryption(document);
  if (encrypted.length > 0) return { diagnostics: encrypted };
  const { directives: read, diagnostics: ofDirectives } = readDirectives(document.manifest, document.locate);
  const directives = inChart(document, read);
  if (directives.mode === 'skip') {
    // A value that could not be read may be why it is skipped.
    const diagnostics = ofDirectives.filter((found) => found.code === 'bad-annotation' && !isError(found));
    return { skipped: identifySkipped(document, directives, definitions, options), diagnostics };
  }
  const untyped = checkType(document);
  if (untyped.length > 0) return { diagnostics: untyped };

  const stated = refOf(document.manifest);
  const folded = isKind(stated, 'Secret') ? foldSecret(document) : { document, diagnostics: [] };
  const mistyped = checkLabels(document);
  const diagnostics = [...(mistyped.length > 0 ? mistyped : ofDirectives), ...folded.diagnostics];
  const unnamed = checkName(document, directives);
  if (unnamed.length > 0) return { diagnostics: [...unnamed, ...diagnostics] };

  const { manifest } = folded.document;
  const ref = settledRef(document, definitions, options);
  const id = formatId(ref);
  const keepStatus = manifest.status !== undefined && hasPlainStatus(manifest, definitions);
  return {
    resource: { ...folded.document, id, ref, directives, manifest: normalize(manifest, ref.namespace, keepStatus) },
    diagnostics: diagnostics.map((diagnostic) => ({ resource: id, ...diagnostic })),
  };
}

/** Helm reads a hook's unquoted annotations as text, and fails on them only if it comes to run that hook. */
function withQuotedHook(document: Document): Document {
  const annotations = objectAt(document.manifest, 'metadata', 'annotations');
  if (!document.release || !annotations['helm.sh/hook']) return document;
  const quoted = Object.entries(annotations).map(([key, value]) => [
    key,
    typeof value === 'object' ? value : `${value}`,
  ]);
  return {
    ...document,
    manifest: withValue(document.manifest, ['metadata', 'annotations'], Object.fromEntries(quoted)),
  };
}

/** Helm reads no hook in `crds/`, and leaves the whole folder out if asked to. */
function inChart({ fromCrds, isSkipped }: Document, directives: Directives): Directives {
  if (isSkipped) return { ...NO_DIRECTIVES, mode: 'skip', skippedBy: 'skipCrds' };
  return fromCrds && directives.hook?.serial ? { ...directives, hook: undefined, wave: 0 } : directives;
}

function settledRef({ manifest, release }: Document, definitions: Definitions, options: IdentifyOptions): Ref {
  const stated = refOf(manifest);
  const { group, kind } = stated;
  const name = stated.name || (textAt(manifest, 'metadata', 'generateName') ?? '');
  return isNamespacedKind(stated, definitions, options.isNamespaced)
    ? { group, kind, namespace: stated.namespace ?? (release ? namespaceOfRelease(release) : options.namespace), name }
    : { group, kind, name };
}

/** Such a document need not name an object at all. Its content is dropped, since it was not meant for the cluster. */
function identifySkipped(
  document: Document,
  directives: Directives,
  definitions: Definitions,
  options: IdentifyOptions,
): Resource | undefined {
  const { manifest, source, locate, isSkipped } = document;
  const key = directives.skippedBy;
  if (!key || checkType(document).length > 0) return undefined;
  const ref = settledRef(document, definitions, options);
  if (!ref.name || ![ref.name, ref.namespace ?? ''].every(isPathSegment)) return undefined;
  const marks = ['labels', 'annotations'].flatMap((field) => {
    const value = objectAt(manifest, 'metadata', field)[key];
    return value === undefined ? [] : [[field, { [key]: value }]];
  });
  const metadata = { name: ref.name, namespace: ref.namespace, ...Object.fromEntries(marks) };
  const bare = { apiVersion: manifest.apiVersion, kind: manifest.kind, metadata };
  return { id: formatId(ref), ref, directives, manifest: bare, source, locate, isSkipped, release: document.release };
}

/** A chart puts the same annotation on every object, and one warning about it is enough. */
function collapseWarnings(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const groups = groupBy(diagnostics, (found) => (isError(found) ? Symbol() : `${found.code} ${found.message}`));
  return [...groups.values()].map(([first, ...rest]) => {
    const others = rest.length;
    if (others === 0) return first;
    const text = `and on ${others} more ${others === 1 ? 'object' : 'objects'}`;
    return { ...first, details: [...(first.details ?? []), { text }] };
  });
}
