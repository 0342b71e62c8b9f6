import { append, memoize } from '../base/collections.js';
import { builtinKinds } from '../kube/kinds.js';
import { type IdMatcher, idMatcher } from '../kube/match-id.js';
import { type Diagnostic, problem, warning } from '../model/diagnostic.js';
import type { Mention } from '../model/directives.js';
import { formatId, formatKind, type GroupKind, parseId, parseKind } from '../model/id.js';
import type { Resource } from '../model/resource.js';
import type { Catalog } from './catalog.js';

/** What the target of a `depends-on` or `not-depends-on` stands for: an object in the input, or outside it. */
export type Resolution =
  | { readonly type: 'inside'; readonly id: string }
  /** `id` is absent for a bare name, which cannot be looked up in a cluster. `nearest` is in the input. */
  | { readonly type: 'outside'; readonly id?: string; readonly nearest?: string }
  | { readonly type: 'ambiguous'; readonly error: Diagnostic };

export type MentionResolver = (resource: Resource, mention: Mention) => Resolution;

const CANDIDATES_SHOWN = 5;

export function mentionResolver(catalog: Catalog): MentionResolver {
  const aliases = (kind: GroupKind): string[] =>
    (catalog.definitions.get(formatKind(kind)) ?? []).flatMap(({ plural, shortNames }) => [plural, ...shortNames]);
  let matchObject: IdMatcher | undefined;
  let matchKind: IdMatcher | undefined;

  const kindOf = memoize((typed: string): GroupKind => {
    matchKind ??= idMatcher(
      [...builtinKinds().map(formatKind), ...catalog.byKind.keys(), ...catalog.definitions.keys()].map(
        (kind) => `${kind}/_`,
      ),
      aliases,
    );
    const match = matchKind(`${typed}/_`);
    return match.type === 'found' ? parseId(match.id) : parseKind(typed);
  });
  const fullId = (target: string, home: string | undefined): string | undefined => {
    const [typedKind = '', first, second] = target.split('/');
    if (first === undefined) return undefined;
    const { group, kind } = kindOf(typedKind);
    const namespace = catalog.isNamespaced({ group, kind }) === false ? undefined : second ? first : home;
    return formatId({ group, kind, namespace, name: second ?? first });
  };

  return ({ id: resource, ref }, { target, annotation, source }) => {
    matchObject ??= idMatcher(catalog.byId.keys(), aliases);
    const match = matchObject(target, ref.namespace);
    const isSameNamespace = ref.namespace !== undefined && target.split('/').length < 3;
    const candidates = match.type === 'found' ? [match.id] : match.type === 'ambiguous' ? match.candidates : [];
    const [first, ...others] = candidates.filter(
      (id) => !isSameNamespace || [undefined, ref.namespace].includes(parseId(id).namespace),
    );
    if (first && others.length === 0) return { type: 'inside', id: first };
    if (first) {
      const details = [first, ...others].slice(0, CANDIDATES_SHOWN).map((text) => ({ text }));
      const message = `${annotation} names ${target}, which fits ${others.length + 1} objects`;
      const error = problem('ambiguous-dependency', message, { resource, source, details, hint: 'write the full id' });
      return { type: 'ambiguous', error };
    }
    const id = fullId(target, ref.namespace);
    if (id && catalog.byId.has(id)) return { type: 'inside', id };
    return { type: 'outside', id, nearest: match.type === 'none' ? match.nearest : candidates[0] };
  };
}

/** The prerequisites that each resource excludes with `not-depends-on`, by its id. It adds to `problems`. */
export function exclusionsOf(
  catalog: Catalog,
  resolve: MentionResolver,
  problems: Diagnostic[],
): Map<string, string[]> {
  const exclusions = new Map<string, string[]>();
  for (const resource of catalog.resources) {
    for (const mention of resource.directives.notDependsOn) {
      const found = resolve(resource, mention);
      if (found.type === 'inside') append(exclusions, resource.id, found.id);
      else if (found.type === 'ambiguous') problems.push(found.error);
      else {
        const { annotation, target, source } = mention;
        const message = `${annotation} names ${target}, which is not in the input`;
        const hint = found.nearest ? `did you mean ${found.nearest}?` : 'it cuts nothing, so remove it';
        problems.push(warning('unknown-dependency', message, { resource: resource.id, source, hint }));
      }
    }
  }
  return exclusions;
}
