import { createHash } from 'node:crypto';
import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';

const POLL_MS = 250;
/** Looking at the files takes at most this share of the time, however many there are. */
const SHARE = 1 / 20;
const MANIFEST_NAME = /\.(?:yaml|yml|json)$/;
/** In such a folder any file may end up in an object. */
const RENDERED = /^(?:kustomization\.ya?ml|Kustomization|Chart\.yaml)$/;

interface Scan {
  readonly stamp: string;
  readonly newestMs: number;
  readonly empty: readonly string[];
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

  /** Manifests of no bytes, as an editor leaves one between truncating and writing. */
  get empty(): readonly string[] {
    return this.#scan.empty;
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
  const folders = new Set<string>();
  const empty: string[] = [];
  let newestMs = 0;
  const pending = paths.map((path) => ({ path, named: true, rendered: false }));
  for (const { path, named, rendered } of pending) {
    const name = basename(path);
    const counts = named || rendered || MANIFEST_NAME.test(name);
    try {
      const stats = statSync(path);
      if (stats.isDirectory()) {
        const real = realpathSync.native(path);
        if (folders.has(real) || (!named && (name.startsWith('.') || name === 'node_modules'))) continue;
        folders.add(real);
        const names = readdirSync(real).sort();
        const within = rendered || names.some((one) => RENDERED.test(one));
        for (const one of names) pending.push({ path: join(path, one), named: false, rendered: within });
      } else if (counts) {
        hash.update(`${path} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}\n`);
        if (stats.size === 0 && !(rendered && name.startsWith('values')) && MANIFEST_NAME.test(name)) empty.push(path);
      } else continue;
      newestMs = Math.max(newestMs, stats.ctimeMs);
    } catch {
      // Whoever reads the sources says what is wrong with it.
      if (counts) hash.update(`${path} unreadable\n`);
    }
  }
  return { stamp: hash.digest('hex'), newestMs, empty };
}
