import { createHash } from 'node:crypto';
import { type Stats, statSync } from 'node:fs';
import { walkFolder } from '../load/index.js';
import { isError } from '../model/diagnostic.js';

const POLL_MS = 250;
/** Looking at the files takes at most this share of the time, however many there are. */
const SHARE = 1 / 20;

interface Scan {
  readonly stamp: string;
  readonly newestMs: number;
}

/**
 * Tells when files have changed, and for how long they have been still. It polls: the system's notifications do
 * not follow a swapped link, and miss what another machine writes to a shared volume.
 */
export class Files {
  #paths: readonly string[] = [];
  #scan: Scan = scan([]);
  #changedAt = 0;
  #dueAt = 0;

  /** Differs whenever a file does. */
  get stamp(): string {
    return this.#scan.stamp;
  }

  get stillMs(): number {
    return Date.now() - this.#changedAt;
  }

  follow(paths: readonly string[]): void {
    if (String(paths) === String(this.#paths)) return;
    this.#paths = paths;
    this.#scan = scan(paths);
    this.#changedAt = Math.max(this.#changedAt, Math.min(Date.now(), this.#scan.newestMs));
  }

  look(when: 'now' | 'if due'): void {
    const began = Date.now();
    if (when === 'if due' && began < this.#dueAt) return;
    const found = scan(this.#paths);
    if (found.stamp !== this.stamp) this.#changedAt = Date.now();
    this.#scan = found;
    this.#dueAt = Date.now() + Math.max(POLL_MS, (Date.now() - began) / SHARE);
  }
}

function scan(paths: readonly string[]): Scan {
  const hash = createHash('sha256');
  const visited = new Set<string>();
  let newestMs = 0;
  const addFile = (path: string, stats: Stats): void => {
    hash.update(`${path} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}\n`);
    newestMs = Math.max(newestMs, stats.ctimeMs);
  };
  for (const path of paths) {
    try {
      const stats = statSync(path);
      if (!stats.isDirectory()) addFile(path, stats);
      for (const found of stats.isDirectory() ? walkFolder(path, path, { visited, entersRendered: true }) : []) {
        if (found.type === 'file') addFile(found.label, found.stats);
        // Removing a file shows only in the time of its folder.
        else if (found.type === 'folder') newestMs = Math.max(newestMs, statSync(found.path).ctimeMs);
        else if (isError(found.diagnostic)) hash.update(`${found.label} unreadable\n`);
      }
    } catch {
      // Whoever reads the sources says what is wrong with it.
      hash.update(`${path} unreadable\n`);
    }
  }
  return { stamp: hash.digest('hex'), newestMs };
}
