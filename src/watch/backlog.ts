import type { JsonObject } from '../base/json.js';

const FIRST_DELAY_MS = 1000;
export const LONGEST_DELAY_MS = 30_000;
/** Running a Job costs more than asking again, and may do harm. */
export const LONGEST_JOB_DELAY_MS = 600_000;
/** It is a fight once an object has needed this many repairs, each within `FIGHT_GAP_MS` of the one before. */
const FIGHT_REPAIRS = 5;
const FIGHT_GAP_MS = 60_000;
const LONGEST_FIGHT_DELAY_MS = 300_000;

/** Doubles with each failure. */
export function delayAfter(failures: number, longestMs: number): number {
  return Math.min(longestMs, FIRST_DELAY_MS * 2 ** (failures - 1));
}

/** Objects to plan again. Those that failed before come apart from the rest, which they might fail too. */
export interface Batch {
  /** With each one's latest state, if that is known and it exists. */
  readonly objects: ReadonlyMap<string, JsonObject | undefined>;
  readonly retry: boolean;
}

/** Which objects are to be looked at, and when. */
export class Backlog {
  readonly #fresh = new Map<string, JsonObject | undefined>();
  readonly #dueAt = new Map<string, number>();
  readonly #failures = new Map<string, number>();
  readonly #streaks = new Map<string, { readonly repairs: number; readonly at: number; readonly held?: true }>();
  #wasRetry = false;

  /** One that is backing off keeps its time. */
  add(key: string, live?: JsonObject): void {
    if (!this.#dueAt.has(key)) this.#fresh.set(key, live);
  }

  /** Retries and the rest take turns, so that neither can starve the other. */
  take(isBusy: (key: string) => boolean): Batch | undefined {
    const due = [...this.#dueAt].flatMap(([key, at]) => (at <= Date.now() && !isBusy(key) ? key : []));
    const failed = due.filter((key) => this.#failures.has(key));
    for (const key of due.filter((candidate) => !this.#failures.has(candidate))) {
      this.#dueAt.delete(key);
      this.add(key);
    }
    const fresh = [...this.#fresh].filter(([key]) => !isBusy(key));
    const retry = failed.length > 0 && (fresh.length === 0 || !this.#wasRetry);
    const objects = new Map(retry ? failed.map((key) => [key, undefined]) : fresh);
    this.#wasRetry = retry;
    for (const key of objects.keys()) (retry ? this.#dueAt : this.#fresh).delete(key);
    return objects.size > 0 ? { objects, retry } : undefined;
  }

  isWaiting(key: string): boolean {
    return this.#dueAt.has(key);
  }

  postpone(key: string, delayMs: number): void {
    this.#fresh.delete(key);
    this.#dueAt.set(key, Date.now() + delayMs);
  }

  /** Gives the time until the next attempt. */
  failed(key: string, longestMs: number): number {
    const failures = (this.#failures.get(key) ?? 0) + 1;
    const delayMs = delayAfter(failures, longestMs);
    this.#failures.set(key, failures);
    this.postpone(key, delayMs);
    return delayMs;
  }

  settled(key: string): void {
    this.#failures.delete(key);
  }

  repaired(key: string): void {
    const now = Date.now();
    const { repairs = 0 } = this.#streaks.get(key) ?? {};
    this.#streaks.delete(key);
    this.#streaks.set(key, { repairs: repairs + 1, at: now });
    this.settled(key);
    // They are in the order of their times.
    for (const [old, { at }] of this.#streaks) {
      if (now - at <= FIGHT_GAP_MS + LONGEST_FIGHT_DELAY_MS) break;
      this.#streaks.delete(old);
    }
  }

  wasJustRepaired(key: string): boolean {
    return Date.now() - (this.#streaks.get(key)?.at ?? 0) < FIGHT_GAP_MS;
  }

  /** Asked before a repair. If something keeps undoing them, the object is postponed, and this says for how long. */
  backOffIfFought(key: string): number | undefined {
    const streak = this.#streaks.get(key);
    if (!streak || streak.held) return undefined;
    if (Date.now() - streak.at > FIGHT_GAP_MS) this.#streaks.delete(key);
    else if (streak.repairs >= FIGHT_REPAIRS) {
      const delayMs = delayAfter(streak.repairs - FIGHT_REPAIRS + 3, LONGEST_FIGHT_DELAY_MS);
      this.#streaks.set(key, { ...streak, held: true });
      this.postpone(key, delayMs);
      return delayMs;
    }
    return undefined;
  }
}
