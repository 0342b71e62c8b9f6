import pMap from 'p-map';
import { lockAddress, lockHolder } from '../record/lock.js';
import { type Place, turnTaker } from '../workflow/run/turn.js';
import type { Emit } from './options.js';
import type { Runs } from './runs.js';

const POLL_MS = 1000;

/** Keeps the watcher back while a person has asked for a turn at one of its stacks, or holds the lock of one. */
export class RightOfWay {
  readonly #name: string;
  readonly #runs: Runs;
  readonly #emit: Emit;
  readonly #onResume: () => void;
  #paused = false;
  #askedAt = 0;

  constructor(name: string, runs: Runs, emit: Emit, onResume: () => void) {
    this.#name = name;
    this.#runs = runs;
    this.#emit = emit;
    this.#onResume = onResume;
  }

  get paused(): boolean {
    return this.#paused;
  }

  /** Asks the server only now and then, and only while there is a run to stop or a pause to end. */
  async poll(places: readonly Place[]): Promise<void> {
    if ((this.#paused || !this.#runs.idle) && Date.now() - this.#askedAt >= POLL_MS) await this.isOthers(places);
  }

  async isOthers(places: readonly Place[]): Promise<boolean> {
    this.#askedAt = Date.now();
    const [taker, holders] = await Promise.all([
      turnTaker(places),
      pMap(places, ({ cluster, key }) => lockHolder(cluster, lockAddress(key))),
    ]);
    const other = taker ?? holders.find((holder) => holder && holder.name !== this.#name);
    if (taker) this.#runs.stepAside();
    if (other && !this.#paused) this.#emit({ type: 'watch.paused', holder: other.name });
    if (!other && this.#paused) this.#onResume();
    this.#paused = other !== undefined;
    return this.#paused;
  }
}
