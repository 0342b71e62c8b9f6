import type { Revision } from '../model/record.js';

const KEPT_REVISIONS = 10;
/** The description of a watcher's revisions. */
export const BY_WATCH = 'watch';
/** How the description of a rollback's revision begins. It is stored, and so cannot change. */
export const BY_ROLLBACK = 'rollback';

/** The latest revision whose manifests are stored. */
export function currentRevision(revisions: readonly Revision[]): Revision | undefined {
  return revisions.findLast(({ input }) => input);
}

/**
 * Where a rollback goes: the latest revision that succeeded with other manifests than the current ones or, after a
 * rollback that did not succeed, where that one was going.
 */
export function lastGoodRevision(revisions: readonly Revision[]): Revision | undefined {
  const last = revisions.at(-1);
  const good = revisions.filter(({ outcome, input }) => outcome === 'succeeded' && input);
  // After a run over part of its input, what is live matches no revision.
  const isCurrent = ({ input }: Revision): boolean => input?.digest === last?.input?.digest;
  const unfinished = last?.outcome !== 'succeeded' && last?.description?.startsWith(BY_ROLLBACK);
  return (unfinished ? good.findLast(isCurrent) : undefined) ?? good.findLast((revision) => !isCurrent(revision));
}

/** Appends a revision and drops the oldest, but never the current manifests or those that a rollback needs. */
export function withRevision(revisions: readonly Revision[], revision: Omit<Revision, 'number'>): Revision[] {
  const last = revisions.at(-1);
  if (last && isAnotherAttempt(last, revision)) return revisions.with(-1, { ...last, outcome: revision.outcome });
  const all = [...revisions, { ...revision, number: (last?.number ?? 0) + 1 }];
  const needed = [currentRevision(all), lastGoodRevision(all)];
  const old = all.slice(0, -1).filter((candidate) => !needed.includes(candidate));
  const dropped = old.slice(0, Math.max(0, all.length - KEPT_REVISIONS));
  return all.filter((candidate) => !dropped.includes(candidate));
}

/** A watcher tries for ever, and its attempts at one input must not push the other revisions out. */
function isAnotherAttempt(last: Revision, { description, input }: Omit<Revision, 'number'>): boolean {
  const isWatchers = description === BY_WATCH && last.description === BY_WATCH;
  return isWatchers && last.outcome !== 'succeeded' && last.input?.digest === input?.digest;
}
