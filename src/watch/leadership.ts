import { compareText } from '../base/collections.js';
import { passingFaults } from '../kube/retry.js';
import { KplanError } from '../model/diagnostic.js';
import type { StackLocation } from '../model/stack.js';
import type { Holder } from '../model/status.js';
import { namespaceState } from '../plan/observe/namespaces.js';
import { acquireLock, type Lock, lockHolder } from '../record/lock.js';
import { leaderAddress } from '../workflow/run/turn.js';

/** Another watcher has this stack. */
export interface Rival {
  readonly stack: StackLocation;
  readonly leader: Holder;
}

/** The Leases of the stacks that this watcher heals. */
export class Leadership {
  readonly #name: string;
  readonly #signal: AbortSignal;
  readonly #onLost: (reason: unknown) => void;
  readonly #held = new Map<string, Lock>();

  constructor(name: string, signal: AbortSignal, onLost: (reason: unknown) => void) {
    this.#name = name;
    this.#signal = signal;
    this.#onLost = onLost;
  }

  /** Holds the Leases of exactly these stacks, or names a rival. All go in one order, so one of two rivals gets all. */
  async cover(stacks: readonly StackLocation[]): Promise<Rival | undefined> {
    const wanted = new Map(
      stacks.map((stack) => [`${stack.cluster.server} ${stack.key.namespace} ${stack.key.name}`, stack]),
    );
    await this.release((id) => !wanted.has(id));
    for (const [id, stack] of [...wanted].sort(([a], [b]) => compareText(a, b))) {
      const rival = this.#held.has(id) ? undefined : await this.#acquire(id, stack);
      if (rival) return rival;
    }
    return undefined;
  }

  async release(chosen: (id: string) => boolean = () => true): Promise<void> {
    const leaving = [...this.#held].filter(([id]) => chosen(id));
    for (const [id] of leaving) this.#held.delete(id);
    await Promise.all(leaving.map(([, lock]) => lock.release()));
  }

  async #acquire(id: string, stack: StackLocation): Promise<Rival | undefined> {
    const { cluster, key } = stack;
    // A stack may have yet to create the Namespace of its Leases. Until then its lock keeps two watchers apart.
    if ((await namespaceState(cluster, key.namespace)) === 'absent') return undefined;
    const address = leaderAddress(stack);
    for (;;) {
      const leader = await lockHolder(cluster, address);
      if (leader) return { stack, leader };
      try {
        const wait = { timeoutMs: 0, signal: this.#signal };
        const lock = await acquireLock(cluster, address, this.#name, wait, passingFaults(10_000));
        lock.lost.addEventListener('abort', () => this.#onLost(lock.lost.reason));
        this.#held.set(id, lock);
        if (this.#signal.aborted) await this.release();
        return undefined;
      } catch (error) {
        if (!(error instanceof KplanError && error.diagnostics[0]?.code === 'locked')) throw error;
      }
    }
  }
}
