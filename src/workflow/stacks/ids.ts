import { definedKinds } from '../../ecosystems/index.js';
import { idMatcher } from '../../kube/match-id.js';
import { failure } from '../../model/diagnostic.js';
import { formatKind } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';

/** The full ids of what a person typed. `resources` supplies the plurals and short names of custom kinds. */
export function resolveIds(
  typed: readonly string[],
  ids: Iterable<string>,
  resources: readonly Pick<Resource, 'manifest'>[],
  namespace?: string,
): string[] {
  const kinds = new Map(
    resources.flatMap(({ manifest }) => definedKinds(manifest)).map((kind) => [formatKind(kind), kind]),
  );
  const match = idMatcher(new Set(ids), (groupKind) => {
    const kind = kinds.get(formatKind(groupKind));
    return kind ? [kind.plural, ...kind.shortNames] : [];
  });
  return typed.map((text) => {
    const found = match(text, namespace);
    if (found.type === 'found') return found.id;
    if (found.type === 'ambiguous') {
      throw failure('ambiguous-id', `${text} could be several objects`, {
        details: found.candidates.map((id) => ({ text: id })),
      });
    }
    const hint = found.nearest ? `did you mean ${found.nearest}?` : 'write it as Kind/name or Kind/namespace/name';
    throw failure('unknown-object', `there is no object ${text} here`, { hint });
  });
}
