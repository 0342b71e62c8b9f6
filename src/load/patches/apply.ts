import { type FieldPath, isList, isObject, type JsonObject, valueAt, withValue } from '../../base/json.js';
import { type Diagnostic, failure } from '../../model/diagnostic.js';
import { refOf } from '../../model/id.js';
import type { PatchSpec } from '../../model/project.js';
import { namespaceOfRelease } from '../../model/release.js';
import type { Document } from '../../model/resource.js';
import { definitionsIn, isNamespacedKind } from '../objects/scope.js';
import type { LoadContext } from '../sources/source-type.js';
import { applyOperations } from './json-patch.js';
import { type Patch, readPatch } from './read.js';
import { byIdentity, byTarget, type PatchCandidate } from './select.js';
import { strategicMerge } from './strategic-merge.js';

/** The documents of each input of a source. */
export type DocumentGroups = readonly (readonly Document[])[];

/** Each document of the patch works on the result of those before it. Throws a `KplanError`. */
export async function applyPatch(
  groups: DocumentGroups,
  spec: PatchSpec,
  context: LoadContext,
): Promise<{ groups: DocumentGroups; warnings: Diagnostic[] }> {
  const { patches, warnings } = await readPatch(spec, context);
  const apply = (current: DocumentGroups, patch: Patch): DocumentGroups => {
    if (patch.operations && !spec.target) {
      const hint = 'add one, such as target: {kind: Deployment, name: web}';
      throw failure('invalid-patch', 'a JSON patch needs a target', { source: spec.source, hint });
    }
    const candidates = candidatesOf(current.flat(), context.namespace);
    const found = spec.target
      ? byTarget(candidates, spec.target, spec.source)
      : byIdentity(candidates, { ...patch, source: spec.source });
    const chosen = new Set(found.map(({ document }) => document));
    return current.map((group) => group.flatMap((one) => (chosen.has(one) ? patched(one, patch, spec) : one)));
  };
  return { groups: patches.reduce(apply, groups), warnings };
}

function candidatesOf(documents: readonly Document[], stackNamespace: string): PatchCandidate[] {
  const definitions = definitionsIn(documents);
  return documents.map((document) => {
    const stated = refOf(document.manifest);
    const fallback = document.release ? namespaceOfRelease(document.release) : stackNamespace;
    const namespace = isNamespacedKind(stated, definitions) ? stated.namespace || fallback : undefined;
    return { document, ref: { ...stated, namespace }, isInDefaultNamespace: namespace === fallback };
  });
}

function patched(document: Document, patch: Patch, spec: PatchSpec): Document[] {
  const before = document.manifest;
  const manifest = patch.operations
    ? applyOperations(before, patch.operations, patch.locate)
    : strategicMerge(before, { ...patch, manifest: withIdentityOf(before, patch.manifest, spec) });
  if (!manifest) return [];
  const isFromPatch = (path: FieldPath): boolean => {
    const [was, now] = [valueAt(before, ...path), valueAt(manifest, ...path)];
    return isObject(now) || isList(now) ? was === undefined : now !== was;
  };
  const locate: Document['locate'] = (path) => (isFromPatch(path) ? patch.source : document.locate(path));
  return [{ ...document, manifest, locate }];
}

/** What a strategic merge patch calls itself only finds the object, unless an option lets it rename. */
function withIdentityOf(object: JsonObject, patch: JsonObject, { options }: PatchSpec): JsonObject {
  const fields: [FieldPath, boolean | undefined][] = [
    [['apiVersion'], false],
    [['kind'], options?.allowKindChange],
    [['metadata', 'name'], options?.allowNameChange],
    [['metadata', 'namespace'], false],
  ];
  return fields.reduce(
    (done, [path, mayChange]) =>
      mayChange && valueAt(patch, ...path) ? done : withValue(done, path, valueAt(object, ...path) ?? null),
    patch,
  );
}
