// Which objects a patch is for.
import { type JsonObject, objectAt, textAt } from '../../base/json.js';
import { nearest } from '../../base/nearest.js';
import { matchesSelector } from '../../kube/objects.js';
import { failure, type KplanError, type Source } from '../../model/diagnostic.js';
import { formatId, type Ref, refOf, splitApiVersion } from '../../model/id.js';
import type { PatchTarget } from '../../model/project.js';
import type { Document } from '../../model/resource.js';

/** An object, with the namespace that it will get. */
export interface PatchCandidate {
  readonly document: Document;
  readonly ref: Ref;
  /** Whether that is the namespace of its release, or else of its stack. */
  readonly isInDefaultNamespace: boolean;
}

const PATTERNS = ['group', 'version', 'kind', 'name', 'namespace'] as const;
const TERM = /^(?:(!)\s*([\w./-]+)|([\w./-]+)(?:\s*(==?|!=)\s*([\w.-]*)|\s+(in|notin)\s*\(([\w.,\s-]*)\))?)$/;

/** Throws if there is none. */
export function byTarget(candidates: readonly PatchCandidate[], target: PatchTarget, source: Source): PatchCandidate[] {
  const tests = PATTERNS.flatMap((field) => {
    const pattern = anchored(target[field] || '.*', field, source);
    return ({ ref, document }: PatchCandidate): boolean => {
      const { version } = splitApiVersion(textAt(document.manifest, 'apiVersion') ?? '');
      return pattern.test({ ...ref, version }[field] ?? '');
    };
  });
  const labels = parseSelector(target.labelSelector, 'labelSelector', source);
  const annotations = parseSelector(target.annotationSelector, 'annotationSelector', source);
  const found = candidates.filter((candidate) => {
    const metadata = objectAt(candidate.document.manifest, 'metadata');
    return (
      tests.every((test) => test(candidate)) &&
      matchesSelector(labels, objectAt(metadata, 'labels')) &&
      matchesSelector(annotations, objectAt(metadata, 'annotations'))
    );
  });
  if (found.length === 0) throw unmatched(candidates, target, source);
  return found;
}

/** The object that a patch with no target names. Throws if there is none, or if it could mean several. */
export function byIdentity(candidates: readonly PatchCandidate[], { manifest, source }: Document): PatchCandidate[] {
  const { group, kind, name, namespace } = refOf(manifest);
  if (!kind || !name) {
    throw failure('invalid-patch', 'a patch with no target needs kind and metadata.name', { source });
  }
  const named = candidates.filter(
    ({ ref }) =>
      ref.kind === kind &&
      ref.name === name &&
      (ref.group === group || manifest.apiVersion === undefined) &&
      (!namespace || (ref.namespace ?? namespace) === namespace),
  );
  if (named.length === 0) throw unmatched(candidates, { group, kind, name, namespace }, source);
  const found = named.some((one) => one.isInDefaultNamespace) ? named.filter((one) => one.isInDefaultNamespace) : named;
  const ids = new Set(found.map(({ ref }) => formatId(ref)));
  if (ids.size === 1) return found;
  throw failure('invalid-patch', `the patch could mean any of ${[...ids].join(', ')}`, {
    source,
    hint: 'give its apiVersion and metadata.namespace, or a target',
  });
}

function anchored(pattern: string, field: string, source: Source): RegExp {
  try {
    return new RegExp(`^(?:${pattern})$`);
  } catch {
    const hint = 'write ".*" for any text';
    throw failure('invalid-patch', `target.${field} is not a regular expression: ${pattern}`, { source, hint });
  }
}

/** From the form that `kubectl --selector` takes. */
function parseSelector(text: string | undefined, field: string, source: Source): JsonObject {
  const terms = text?.trim() ? text.split(/,(?![^(]*\))/) : [];
  const matchExpressions = terms.map((term) => {
    const [matched, not, absent, key = absent, comparison, value = '', set, list] = TERM.exec(term.trim()) ?? [];
    if (matched === undefined) {
      const hint = 'write terms such as app=web, tier!=db, env in (dev, test) or !canary, split by commas';
      throw failure('invalid-patch', `target.${field} cannot have "${term.trim()}"`, { source, hint });
    }
    if (!comparison && !set) return { key, operator: not ? 'DoesNotExist' : 'Exists' };
    const values = (list ?? value).split(',').map((item) => item.trim());
    return { key, operator: comparison === '!=' || set === 'notin' ? 'NotIn' : 'In', values };
  });
  return { matchExpressions };
}

function unmatched(candidates: readonly PatchCandidate[], wanted: PatchTarget, source: Source): KplanError {
  const { kind = '', name = '' } = wanted;
  const narrowed = (
    among: readonly PatchCandidate[],
    field: 'kind' | 'name',
    typed: string,
  ): readonly PatchCandidate[] => {
    const values = among.map(({ ref }) => ref[field]);
    const best =
      values.find((value) => value.toLowerCase() === typed.toLowerCase()) ??
      nearest(typed, values) ??
      values.find((value) => value.includes(typed));
    return typed && best ? among.filter(({ ref }) => ref[field] === best) : among;
  };
  const [near] = narrowed(narrowed(candidates, 'kind', kind), 'name', name);
  const terms = Object.entries(wanted).flatMap(([field, value]) => (value ? `${field}: ${value}` : []));
  const what = terms.length > 0 ? ` (${terms.join(', ')})` : '';
  return failure('patch-unmatched', `the patch matches no object of its source${what}`, {
    source,
    hint: near
      ? `the nearest is ${formatId(near.ref)}, of ${textAt(near.document.manifest, 'apiVersion')}`
      : 'the source has no objects',
  });
}
