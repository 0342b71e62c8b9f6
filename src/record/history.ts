import type { Revision } from '../model/record.js';

const KEPT_REVISIONS = 10;
/** The description of a watcher's revisions. */
export const BY_WATCH = 'watch';

/** The latest revision whose manifests are stored. */
export function currentRevision(revisions: readonly Revision[]): Revision | undefined {
  return revisions.findLast(({ input }) => input);
}

/** The latest revision that succeeded with other manifests than the current ones: where a rollback goes. */
export function lastGoodRevision(revisions: readonly Revision[]): Revision | undefined {
  // After a run over part of its input, what is live matches no revision.
  const current = revisions.at(-1)?.input?.digest;
  return revisions.findLast(({ outcome, input }) => outcome === 'succeeded' && input && input.digest !== current);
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
