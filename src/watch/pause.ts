import pMap from 'p-map';
import type { StackLocation } from '../model/stack.js';
import { lockAddress, lockHolder } from '../record/lock.js';
import { turnTaker } from '../workflow/run/turn.js';
import type { Emit } from './options.js';
import type { Runs } from './runs.js';

const POLL_MS = 1000;

/** Pauses the watcher while a person has asked for a turn at one of its stacks, or holds the lock of one. */
export class Pause {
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
  async poll(stacks: readonly StackLocation[]): Promise<void> {
    if ((this.#paused || !this.#runs.idle) && Date.now() - this.#askedAt >= POLL_MS) await this.check(stacks);
  }

  /** Whether the watcher must pause now. */
  async check(stacks: readonly StackLocation[]): Promise<boolean> {
    this.#askedAt = Date.now();
    const [asker, holders] = await Promise.all([
      turnTaker(stacks),
      pMap(stacks, ({ cluster, key }) => lockHolder(cluster, lockAddress(key))),
    ]);
    const other = asker ?? holders.find((holder) => holder && holder.name !== this.#name);
    if (asker) this.#runs.stepAside();
    if (other && !this.#paused) this.#emit({ type: 'watch.paused', holder: other.name });
    if (!other && this.#paused) this.#onResume();
    this.#paused = other !== undefined;
    return this.#paused;
  }
}
