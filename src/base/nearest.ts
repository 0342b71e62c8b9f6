import { distance } from 'fastest-levenshtein';

/** The candidate that `typed` is most likely a slip for, if any is close enough to suggest. */
export function nearest(typed: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let limit = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) >= limit) continue;
    const gap = distance(typed.toLowerCase(), candidate.toLowerCase());
    if (gap < limit) [best, limit] = [candidate, gap];
  }
  return best;
}
