import { groupBy } from '../../base/collections.js';
import { warning } from '../../model/diagnostic.js';
import { formatRelease, parseId } from '../../model/id.js';
import { SHARED_KINDS } from '../../model/release.js';
import type { Resource } from '../../model/resource.js';
import { describeDisowned, disowned } from '../../ownership/owner.js';
import type { LiveEntry, LiveResource } from '../observe/resources.js';
import type { Planning } from '../planning.js';

/**
 * Leaves out the delete hooks of a release whose objects go on under another source, stack or tool. Such a hook may drop
 * a database.
 */
export function withoutUnsafeUninstalls(
  found: readonly LiveResource[],
  removed: readonly LiveEntry[],
  planning: Planning,
): LiveResource[] {
  const { record, resources, peers, reserved, marks, report } = planning;
  const hooks = groupBy(
    found.filter(({ resource }) => resource.uninstalls),
    ({ resource }) => resource.release,
  );
  if (hooks.size === 0) return [...found];
  const wanted = new Set([...resources.map(({ id }) => id), ...peers.objects.keys(), ...reserved.keys()]);
  const lives = new Map(removed.map(({ entry, live }) => [entry.id, live]));
  const skipped = new Set<Resource['release']>();
  for (const [release, own] of hooks) {
    const entries = record.entries.filter((entry) => entry.release === release);
    const causes = [...entries, ...own.map(({ resource: { id } }) => ({ id }))].flatMap((entry) => {
      if (SHARED_KINDS.includes(parseId(entry.id).kind)) return [];
      const live = lives.get(entry.id);
      const loss = live && disowned(live, { uid: undefined, ...entry }, marks);
      if (wanted.has(entry.id)) return `${entry.id} is still in an input`;
      return loss?.cause === 'taken-over' ? `${entry.id} ${describeDisowned(loss)}` : [];
    });
    if (causes.length === 0) continue;
    skipped.add(release);
    report(
      warning('hooks-skipped', `no delete hook of release ${formatRelease(release ?? '')} runs, since ${causes[0]}`),
    );
  }
  return found.filter(({ resource }) => !(resource.uninstalls && skipped.has(resource.release)));
}
