import { compareText, groupBy, memoize } from '../base/collections.js';
import { nearest } from '../base/nearest.js';
import { formatKind, type GroupKind, parseId, type Ref } from '../model/id.js';
import { builtinKind, pluralOf } from './kinds.js';

export type IdMatch =
  | { readonly type: 'found'; readonly id: string }
  | { readonly type: 'ambiguous'; readonly candidates: string[] }
  | { readonly type: 'none'; readonly nearest?: string };

export type IdMatcher = (typed: string, defaultNamespace?: string) => IdMatch;

interface Entry extends Ref {
  readonly id: string;
}

/** Comparisons that one matcher may spend on suggestions, so that many misses in a large input stay linear. */
const SUGGESTION_BUDGET = 2_000_000;

/**
 * Resolves what people type, `KIND[.group]/[namespace/]name` or a bare name, to one of `ids`. KIND is the kind, its
 * plural or a short name, in any letter case; `aliases` adds those of custom kinds. With no namespace typed, an
 * object that is cluster-scoped or in `defaultNamespace` wins over the others.
 */
export function idMatcher(
  ids: Iterable<string>,
  aliases: (groupKind: GroupKind) => readonly string[] = () => [],
): IdMatcher {
  const exact = new Set(ids);
  const all = [...exact].map((id): Entry => ({ ...parseId(id), id }));
  const byName = groupBy(all, ({ name }) => name);
  const byPlace = groupBy(all, ({ namespace = '', name }) => `${namespace}/${name}`);

  const spellings = memoize((kind: GroupKind) => spellingsOf(kind, aliases(kind)), formatKind);
  const answersTo = (entry: Entry, typedKind: string | undefined): boolean => {
    if (typedKind === undefined) return true;
    const known = spellings(entry);
    return known.has(typedKind.replace(/\.v\d+(?:(?:alpha|beta)\d+)?(?=\.|$)/, '')) || known.has(typedKind);
  };

  let budget = SUGGESTION_BUDGET;
  const suggest = (typed: string, kind: string | undefined, name: string, home?: string): string | undefined => {
    if (budget <= 0) return undefined;
    budget -= exact.size;
    const closest = (entries: readonly Entry[]): string | undefined =>
      (entries.find((entry) => entry.namespace === home) ?? entries[0])?.id;
    const ofKind = [...byName.values()].flat().filter((entry) => answersTo(entry, kind));
    const similar = nearest(name, new Set(ofKind.map((entry) => entry.name)));
    if (similar !== undefined) return closest(ofKind.filter((entry) => entry.name === similar));
    const namesakes: Entry[] = byName.get(name) ?? [];
    const meant = nearest(kind?.split('.')[0] ?? '', new Set(namesakes.map((entry) => entry.kind)));
    return closest(namesakes.filter((entry) => meant === undefined || entry.kind === meant)) ?? nearest(typed, exact);
  };

  return (text, defaultNamespace) => {
    const typed = text.trim();
    if (exact.has(typed)) return { type: 'found', id: typed };
    const parts = typed.split('/');
    const name = parts.at(-1) ?? '';
    const kind = parts.length > 1 ? parts[0]?.toLowerCase() : undefined;
    const namespace = parts.length > 2 ? parts.slice(1, -1).join('/') : undefined;
    const among = (entries: readonly Entry[] = []): Entry[] => entries.filter((entry) => answersTo(entry, kind));

    const home = namespace ?? defaultNamespace;
    let found = home ? among(byPlace.get(`${home}/${name}`)) : [];
    if (!namespace) found = [...found, ...among(byPlace.get(`/${name}`))];
    if (namespace === undefined && found.length === 0) found = among(byName.get(name));

    // As in kubectl, `service/web` is the core Service even beside a custom kind of that name.
    const core = found.filter((entry) => entry.group === '');
    if (kind !== undefined && core.length > 0) found = core;

    const [first, second] = found;
    if (!first) return { type: 'none', nearest: suggest(typed, kind, name, home) };
    if (!second) return { type: 'found', id: first.id };
    return { type: 'ambiguous', candidates: found.map((entry) => entry.id).sort(compareText) };
  };
}

/** Every name of a kind in lower case, alone and with each leading part of its group: `roles.rbac`. */
function spellingsOf(groupKind: GroupKind, aliases: readonly string[]): Set<string> {
  const names = [groupKind.kind, pluralOf(groupKind), ...(builtinKind(groupKind)?.shortNames ?? []), ...aliases];
  const labels = (groupKind.group || 'core').split('.');
  const suffixes = ['', ...labels.map((_, last) => `.${labels.slice(0, last + 1).join('.')}`)];
  return new Set(names.flatMap((name) => suffixes.map((suffix) => `${name}${suffix}`.toLowerCase())));
}
