export interface WalkLink {
  readonly prerequisite: string;
  /** `ready` opens when the prerequisite succeeds; `exists` as soon as it says so. */
  readonly gate: 'ready' | 'exists';
  /** A guess, which a releasable dependent may give up on. */
  readonly soft?: boolean;
  /** Opens when the prerequisite fails or is skipped, too. */
  readonly tolerant?: boolean;
}

export interface WalkNode {
  readonly id: string;
  /** Must be acyclic. Links to unknown nodes are ignored. */
  readonly after: readonly WalkLink[];
  /** Succeeds as soon as its links are open, without a visit. */
  readonly barrier?: boolean;
  /** May start early when only soft links to stalled nodes hold it. */
  readonly releasable?: boolean;
}

/** How a running node speaks to the walker. */
export interface Visit {
  /** Opens the `exists` gate, and gives up the node's slot. */
  exists(): void;
  /** Gives up the node's slot, for a node that is about to wait. */
  yieldSlot(): void;
  progressed(): void;
  /** A stuck node cannot go on by itself, and does not count as busy. */
  setStuck(stuck: boolean): void;
  /** Whether any node is queued, or running and not stuck. */
  anyBusy(): boolean;
  /** Whether some node is held only by soft links, and so will be released if nothing moves. */
  anyReleasable(): boolean;
  /** When a node last succeeded. */
  lastSuccessAt(): number;
  /** The nodes that wait, however indirectly, for this one: those that its failure would skip. */
  heldUp(): string[];
}

export interface WalkOptions {
  /** How many nodes may hold a slot at once. */
  readonly concurrency: number;
  /** How long a running node may go without progress before it counts as stalled. */
  readonly patienceMs: number;
  /** Once aborted, no further node starts. */
  readonly signal?: AbortSignal;
  /** Resolves to whether the node succeeded. A rejection stops the walk, which rejects once the rest have ended. */
  readonly visit: (id: string, visit: Visit) => Promise<boolean>;
  readonly onSkip?: (id: string, rootCause: string) => void;
  readonly onRelease?: (id: string, heldBy: readonly string[]) => void;
}

export interface WalkResult {
  /** `waiting` is left only by an aborted walk. */
  readonly state: 'waiting' | 'running' | 'succeeded' | 'failed' | 'skipped';
  /** The prerequisite whose gate opened last. */
  readonly unblockedBy?: string;
}

interface Entry {
  readonly node: WalkNode;
  readonly closed: Set<WalkLink>;
  readonly dependents: { readonly entry: Entry; readonly link: WalkLink }[];
  state: WalkResult['state'];
  unblockedBy?: string;
  progressAt: number;
}

/** Visits each node once its links are open. A failure skips what depends on it and nothing else. */
export function walk(nodes: readonly WalkNode[], options: WalkOptions): Promise<Map<string, WalkResult>> {
  return new Walker(nodes, options).run();
}

class Walker {
  readonly #entries = new Map<string, Entry>();
  readonly #options: WalkOptions;
  readonly #queue: Entry[] = [];
  readonly #running = new Set<Entry>();
  readonly #slots = new Set<Entry>();
  readonly #stuck = new Set<Entry>();
  readonly #crashes: unknown[] = [];
  #next = 0;
  #lastSuccessAt = Date.now();
  #done: () => void = () => undefined;

  constructor(nodes: readonly WalkNode[], options: WalkOptions) {
    this.#options = options;
    for (const node of nodes) {
      this.#entries.set(node.id, { node, closed: new Set(), dependents: [], state: 'waiting', progressAt: 0 });
    }
    for (const entry of this.#entries.values()) {
      for (const link of entry.node.after) {
        const prerequisite = this.#entries.get(link.prerequisite);
        prerequisite?.dependents.push({ entry, link });
        if (prerequisite) entry.closed.add(link);
      }
      if (entry.closed.size === 0) this.#queue.push(entry);
    }
  }

  async run(): Promise<Map<string, WalkResult>> {
    const tickMs = Math.min(1000, Math.max(10, this.#options.patienceMs / 4));
    const timer = setInterval(() => this.#releaseStalled(), tickMs);
    await new Promise<void>((done) => {
      this.#done = done;
      this.#pump();
    });
    clearInterval(timer);
    if (this.#crashes.length > 0) throw this.#crashes[0];
    return new Map([...this.#entries].map(([id, { state, unblockedBy }]) => [id, { state, unblockedBy }]));
  }

  get #stopped(): boolean {
    return this.#crashes.length > 0 || this.#options.signal?.aborted === true;
  }

  #pump(): void {
    while (!this.#stopped && this.#slots.size < this.#options.concurrency) {
      const entry = this.#queue[this.#next];
      if (!entry) break;
      this.#next++;
      if (entry.node.barrier) this.#succeed(entry);
      else void this.#start(entry);
    }
    if (this.#running.size === 0) this.#done();
  }

  async #start(entry: Entry): Promise<void> {
    entry.state = 'running';
    entry.progressAt = Date.now();
    this.#running.add(entry);
    this.#slots.add(entry);
    try {
      // Leaves the pump's stack first, so that a visit that yields at once cannot recurse into it.
      await undefined;
      if (await this.#options.visit(entry.node.id, this.#visitFor(entry))) this.#succeed(entry);
      else this.#fail(entry);
    } catch (error) {
      entry.state = 'failed';
      this.#crashes.push(error);
    }
    for (const set of [this.#running, this.#slots, this.#stuck]) set.delete(entry);
    this.#pump();
  }

  #visitFor(entry: Entry): Visit {
    const yieldSlot = (): void => {
      this.#slots.delete(entry);
      this.#pump();
    };
    return {
      yieldSlot,
      exists: () => {
        for (const { entry: dependent, link } of entry.dependents) {
          if (link.gate === 'exists') this.#open(dependent, link);
        }
        yieldSlot();
      },
      progressed: () => {
        entry.progressAt = Date.now();
      },
      setStuck: (stuck) => void (stuck ? this.#stuck.add(entry) : this.#stuck.delete(entry)),
      anyBusy: () => this.#next < this.#queue.length || this.#running.size > this.#stuck.size,
      anyReleasable: () => [...this.#entries.values()].some(isReleasable),
      lastSuccessAt: () => this.#lastSuccessAt,
      heldUp: () => heldBehind(entry).flatMap(({ node }) => (node.barrier ? [] : node.id)),
    };
  }

  #open(entry: Entry, link: WalkLink): void {
    if (entry.state !== 'waiting' || !entry.closed.delete(link) || entry.closed.size > 0) return;
    entry.unblockedBy = link.prerequisite;
    this.#queue.push(entry);
  }

  #succeed(entry: Entry): void {
    entry.state = 'succeeded';
    this.#lastSuccessAt = Date.now();
    for (const { entry: dependent, link } of entry.dependents) this.#open(dependent, link);
  }

  #fail(root: Entry): void {
    root.state = 'failed';
    if (this.#stopped) return;
    const fallen = heldBehind(root);
    for (const entry of fallen) {
      entry.state = 'skipped';
      if (!entry.node.barrier) this.#options.onSkip?.(entry.node.id, root.node.id);
    }
    for (const { entry, link } of [root, ...fallen].flatMap(({ dependents }) => dependents)) {
      if (link.tolerant) this.#open(entry, link);
    }
  }

  /** A stall spreads through the nodes that cannot be released, and stops at the first that can. */
  #releaseStalled(): void {
    if (this.#stopped) return;
    const stalled = [...this.#running].filter(({ progressAt }) => Date.now() - progressAt >= this.#options.patienceMs);
    const stalledLinks = new Map<Entry, number>();
    for (const holder of stalled) {
      for (const { entry, link } of holder.dependents) {
        if (entry.state !== 'waiting' || !entry.closed.has(link)) continue;
        stalledLinks.set(entry, (stalledLinks.get(entry) ?? 0) + 1);
        if (stalledLinks.get(entry) !== entry.closed.size) continue;
        if (isReleasable(entry)) this.#release(entry);
        else stalled.push(entry);
      }
    }
    this.#pump();
  }

  #release(entry: Entry): void {
    const links = [...entry.closed];
    this.#options.onRelease?.(entry.node.id, [...new Set(links.map(({ prerequisite }) => prerequisite))]);
    for (const link of links) this.#open(entry, link);
  }
}

function heldBehind(root: Entry): Entry[] {
  const held = new Set([root]);
  for (const holder of held) {
    for (const { entry, link } of holder.dependents) {
      if (!link.tolerant && entry.state === 'waiting' && entry.closed.has(link)) held.add(entry);
    }
  }
  return [...held].slice(1);
}

function isReleasable({ node, state, closed }: Entry): boolean {
  return node.releasable === true && state === 'waiting' && closed.size > 0 && [...closed].every(({ soft }) => soft);
}
