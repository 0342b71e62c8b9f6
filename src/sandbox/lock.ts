import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { failure } from '../model/diagnostic.js';

const RETRY_MS = 200;
const TIMEOUT_MS = 20 * 60_000;

/** Runs `work` while no other process does so for the same `path`. A killed holder's lock expires in seconds. */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    // A lock is only "compromised" after this process stalled for seconds; stopping halfway would do more harm.
    const release = await lock(path, { realpath: false, onCompromised: () => {} }).catch((error) => {
      if (error.code !== 'ELOCKED') throw error;
    });
    if (release) {
      try {
        return await work();
      } finally {
        await release().catch(() => {});
      }
    }
    if (Date.now() > deadline) {
      throw failure('sandbox-busy', `another kplan still holds ${path}.lock`, { hint: 'wait for it, or end it' });
    }
    await sleep(RETRY_MS);
  }
}
