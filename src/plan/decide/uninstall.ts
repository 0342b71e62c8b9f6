import { groupBy } from '../../base/collections.js';
import { warning } from '../../model/diagnostic.js';
import { formatRelease, parseId } from '../../model/id.js';
import type { Entry } from '../../model/record.js';
import { SHARED_KINDS } from '../../model/release.js';
import type { Resource } from '../../model/resource.js';
import { describeDisowned, disowned } from '../../ownership/owner.js';
import type { LiveEntry, LiveResource } from '../observe/resources.js';
import type { Planning } from '../planning.js';

/**
 * Leaves out the delete hooks of a release whose objects go on under another source, stack or tool, or were
 * forgotten. Such a hook may drop a database.
 */
export function withoutUnsafeUninstalls(
  found: readonly LiveResource[],
  removed: readonly LiveEntry[],
  planning: Planning,
): LiveResource[] {
  const { record, uninstalled, marks, report } = planning;
  const hooks = groupBy(
    found.filter(({ resource }) => resource.uninstalls),
    ({ resource }) => resource.release,
  );
  if (hooks.size === 0) return [...found];
  const lives = new Map(removed.map(({ entry, live }) => [entry.id, live]));
  const skipped = new Set<Resource['release']>();
  for (const release of hooks.keys()) {
    const entries = record.entries.filter((entry) => entry.release === release);
    // An earlier run may have given an object's entry to another source.
    const had = (uninstalled?.get(release ?? '') ?? []).map((id) => ({ id }));
    const causes = [...entries, ...had].flatMap((entry) => {
      if (SHARED_KINDS.includes(parseId(entry.id).kind)) return [];
      if (isStillWanted(entry.id, planning)) return `${entry.id} is still in an input`;
      if (record.forgotten?.includes(entry.id)) return `${entry.id} was forgotten`;
      const live = lives.get(entry.id);
      const loss = live && disowned(live, { uid: undefined, ...entry }, marks);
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

function isStillWanted(id: string, { byId, peers, reserved }: Planning): boolean {
  return (byId.has(id) && !byId.get(id)?.uninstalls) || peers.objects.has(id) || reserved.has(id);
}

/** Whether a release that has left the input goes on under another source or stack, or did so in an earlier run. */
export function isHandedOver(release: string, planning: Planning): boolean {
  const { record, settings } = planning;
  const goesOn = (entry: Entry): boolean =>
    entry.release === release && !SHARED_KINDS.includes(parseId(entry.id).kind) && isStillWanted(entry.id, planning);
  if (!record.releases?.some(({ id }) => id === release)) return true;
  return settings.operation === 'apply' && record.entries.some(goesOn);
}
