import { messageOf } from '../../model/diagnostic.js';

/** Brings one key up to date. It may return the time at which it wants to be called again. */
type Reconcile = (key: string) => Promise<number | undefined>;

const MAX_RETRY_MS = 2000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Gives a function that asks for a key to be reconciled: never twice at once, and again after a failure. */
export function workQueue(reconcile: Reconcile, report: (line: string) => void): (key: string) => void {
  const busy = new Set<string>();
  const again = new Set<string>();
  const timers = new Map<string, NodeJS.Timeout>();
  const failures = new Map<string, number>();

  async function attempt(key: string): Promise<number | undefined> {
    try {
      const wakeAt = await reconcile(key);
      failures.delete(key);
      return wakeAt;
    } catch (error) {
      const count = failures.get(key) ?? 0;
      failures.set(key, count + 1);
      if (count === 0) report(`${key}: ${messageOf(error)}`);
      return Date.now() + Math.min(MAX_RETRY_MS, 50 * 2 ** count);
    }
  }

  function enqueue(key: string): void {
    if (busy.has(key)) {
      again.add(key);
      return;
    }
    busy.add(key);
    clearTimeout(timers.get(key));
    timers.delete(key);
    void attempt(key).then((wakeAt) => {
      busy.delete(key);
      if (again.delete(key)) enqueue(key);
      else if (wakeAt !== undefined) {
        timers.set(key, setTimeout(enqueue, Math.min(MAX_TIMER_MS, Math.max(0, wakeAt - Date.now())), key));
      }
    });
  }

  return enqueue;
}
