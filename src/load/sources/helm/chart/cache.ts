// Entries are named for their content, appear by a rename, and are checked when read. So runs share them with no lock.
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cacheDir } from '../../../../base/user-folders.js';
import { failure, messageOf } from '../../../../model/diagnostic.js';
import type { Host } from '../../../../model/host.js';
import { temporaryFolder } from '../../temporary.js';
import { type ChartFiles, readFolder } from './files.js';

/** A packaged chart in the cache. */
export interface Archive {
  readonly path: string;
  readonly bytes: Buffer;
  /** Of the bytes, as a repository's index has it. */
  readonly digest: string;
}

/** The user's cache, and one in the temporary folder for where there is no home or it is read-only, as in a pod. */
const ROOTS: readonly ((host: Host) => string)[] = [({ env }) => join(cacheDir(env), 'charts'), temporaryRoot];

export function sha256(content: Buffer | string): string {
  return `sha256:${createHash('sha256').update(content).digest('hex')}`;
}

/** Undefined if it is absent or damaged. */
export function cachedArchive(digest: string, host: Host): Archive | undefined {
  return find(archiveName(digest), host, (path) => {
    const bytes = readFileSync(path);
    return sha256(bytes) === digest ? { path, bytes, digest } : undefined;
  });
}

export function storeArchive(bytes: Buffer, host: Host): Archive {
  const digest = sha256(bytes);
  return { path: storeFile(archiveName(digest), bytes, host), bytes, digest };
}

/** The archive that was last fetched under a name that stands for one version. */
export function cachedVersion(name: string, host: Host): Archive | undefined {
  return find(versionName(name), host, (path) => cachedArchive(readFileSync(path, 'utf8'), host));
}

export function storeVersion(name: string, { digest }: Archive, host: Host): void {
  storeFile(versionName(name), digest, host);
}

/** The path of a folder with exactly these files. */
export function storeFolder(files: ChartFiles, host: Host): string {
  const digestOf = (content: ChartFiles): string =>
    sha256(JSON.stringify([...content].map(([name, bytes]) => [name, sha256(bytes)]).sort()));
  const digest = digestOf(files);
  const name = join('built', hex(digest));
  const isWhole = (path: string): boolean => attempt(() => digestOf(readFolder(path, path))) === digest;
  return (
    find(name, host, (path) => (isWhole(path) ? path : undefined)) ??
    store(name, host, (draft, path) => {
      for (const [file, bytes] of files) {
        mkdirSync(dirname(join(draft, file)), { recursive: true });
        writeFileSync(join(draft, file), bytes);
      }
      try {
        renameSync(draft, path);
      } catch {
        // Another run has stored it meanwhile, or it is damaged.
        if (isWhole(path)) return;
        renameSync(path, `${draft}.damaged`);
        renameSync(draft, path);
      }
    })
  );
}

const hex = (digest: string): string => digest.replace('sha256:', '');
const archiveName = (digest: string): string => join('archives', `${hex(digest)}.tgz`);
const versionName = (name: string): string => join('versions', hex(sha256(name)));

function temporaryRoot(host: Host): string {
  // The owner of a new folder is this process's user, who in a pod may have no name.
  const probe = temporaryFolder(host);
  const { uid } = lstatSync(probe.path);
  probe.remove();
  const root = join(dirname(probe.path), `kplan-charts-${uid}`);
  const found = lstatSync(root, { throwIfNoEntry: false });
  if (found && (found.uid !== uid || !found.isDirectory())) throw new Error(`${root} is not a folder of this user`);
  return root;
}

function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function find<Entry>(name: string, host: Host, read: (path: string) => Entry | undefined): Entry | undefined {
  return ROOTS.reduce<Entry | undefined>(
    (found, rootOf) => found ?? attempt(() => read(join(rootOf(host), name))),
    undefined,
  );
}

function storeFile(name: string, content: Buffer | string, host: Host): string {
  return store(name, host, (draft, path) => {
    writeFileSync(draft, content);
    renameSync(draft, path);
  });
}

/** Uses the first cache that can be written. `write` makes the entry at `draft`, and moves it to `path`. */
function store(name: string, host: Host, write: (draft: string, path: string) => void): string {
  const details = [];
  for (const rootOf of ROOTS) {
    let scratch: string | undefined;
    try {
      const path = join(rootOf(host), name);
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      scratch = mkdtempSync(`${path}.`);
      write(join(scratch, 'draft'), path);
      return path;
    } catch (error) {
      details.push({ text: messageOf(error) });
    } finally {
      if (scratch) rmSync(scratch, { recursive: true, force: true });
    }
  }
  throw failure('cache-unwritable', 'cannot write to the cache of charts', {
    details,
    hint: 'set XDG_CACHE_HOME to a folder that can be written',
  });
}
