import { setTimeout as sleep } from 'node:timers/promises';
import { type ApiError, type Fault, faultOf, isPassing } from './api-error.js';

export interface Retry {
  readonly attempt: number;
  readonly fault: Fault;
  readonly error: ApiError;
  readonly delayMs: number;
}

export interface RetryPolicy {
  /** For how long, from its first appearance, a fault is worth retrying. Zero fails at once. */
  readonly allowanceMs: (fault: Fault, error: ApiError) => number;
  /** No retry begins after this time. */
  readonly deadline?: number;
  readonly signal?: AbortSignal;
  readonly onRetry?: (retry: Retry) => void;
}

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 3000;

/** Doubles from 100 ms to 3 s, less up to half at random, so that many waiters spread out. */
export function backOff(attempt: number): number {
  const ceiling = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (attempt - 1));
  return Math.round(ceiling * (0.5 + Math.random() / 2));
}

export async function retry<T>(request: () => Promise<T>, policy: RetryPolicy): Promise<T> {
  const firstSeen = new Map<Fault, number>();
  for (let attempt = 1; ; attempt++) {
    try {
      return await request();
    } catch (thrown) {
      const fault = faultOf(thrown);
      if (!fault) throw thrown;
      const error = thrown as ApiError;
      const since = firstSeen.get(fault) ?? Date.now();
      firstSeen.set(fault, since);
      const leftMs = Math.min(since + policy.allowanceMs(fault, error), policy.deadline ?? Infinity) - Date.now();
      if (leftMs <= 0) throw error;
      const delayMs = Math.min(leftMs, Math.max(error.retryAfterMs ?? 0, backOff(attempt)));
      policy.onRetry?.({ attempt, fault, error, delayMs });
      await sleep(delayMs, undefined, { signal: policy.signal }).catch(() => policy.signal?.throwIfAborted());
    }
  }
}

/** Retries only what is no fault of the request. */
export function passingFaults(allowanceMs: number): RetryPolicy {
  return { allowanceMs: (fault) => (isPassing(fault) ? allowanceMs : 0) };
}
