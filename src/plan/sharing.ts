import { groupBy } from '../base/collections.js';
import type { Entry, StackKey } from '../model/record.js';
import type { Resource } from '../model/resource.js';
import { newestOf } from '../ownership/crd-order.js';

/** An object as one stack of the run wants it. */
export interface StackDefinition {
  readonly key: StackKey;
  readonly resource: Resource;
  readonly stack: { readonly entries: ReadonlyMap<string, Entry> };
}

/**
 * By id, the definitions of each object that several stacks of a run want, as they may what is in a chart's `crds/`. The
 * first is that of the only stack that may write it: a plain manifest, or else the newest, or else the one last written.
 */
export function sharedAmong<D extends StackDefinition>(desired: readonly D[]): Map<string, [D, ...D[]]> {
  const written = desired.filter(({ resource: { directives } }) => directives.mode !== 'await' && !directives.hook);
  const groups = [...groupBy(written, ({ resource }) => resource.id)].filter(([, group]) => group.length > 1);
  return new Map(
    groups.map(([id, group]) => {
      const hasWritten = ({ stack: { entries } }: D): number => Number(entries.has(id) && !entries.get(id)?.onlyUsed);
      const byPrecedence = group.toSorted((a, b) => hasWritten(b) - hasWritten(a));
      const plain = group.find(({ resource }) => !resource.fromCrds);
      const writer = plain ?? newestOf(byPrecedence, ({ resource }) => resource.manifest);
      return [id, [writer, ...group.filter((other) => other !== writer)]];
    }),
  );
}
