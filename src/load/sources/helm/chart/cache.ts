// Entries are named for their content, appear by a rename, and are checked when read. So runs share them with no lock.
import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cacheDir } from '../../../../base/user-folders.js';
import { failure, KplanError, messageOf } from '../../../../model/diagnostic.js';
import type { Host } from '../../../../model/host.js';

/** A packaged chart in the cache. */
export interface Archive {
  readonly path: string;
  readonly bytes: Buffer;
  /** Of the bytes, as a repository's index has it. */
  readonly digest: string;
}

export function sha256(content: Buffer | string): string {
  return `sha256:${createHash('sha256').update(content).digest('hex')}`;
}

/** Undefined if it is absent or damaged. */
export function cachedArchive(digest: string, host: Host): Archive | undefined {
  const found = entries(archiveName(digest), host).find(({ bytes }) => sha256(bytes) === digest);
  return found && { ...found, digest };
}

export function storeArchive(bytes: Buffer, host: Host): Archive {
  const digest = sha256(bytes);
  return { path: store(archiveName(digest), bytes, host), bytes, digest };
}

/** The archive that was last fetched as this version. */
export function cachedVersion(source: string, version: string, host: Host): Archive | undefined {
  const [entry] = entries(versionName(source, version), host);
  return entry && cachedArchive(entry.bytes.toString(), host);
}

export function storeVersion(source: string, version: string, { digest }: Archive, host: Host): void {
  store(versionName(source, version), digest, host);
}

/** Gives `use` an empty folder on the cache's file system, and removes it afterwards. */
export async function withScratch<Result>(host: Host, use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = writing(host, (root) => mkdtempSync(join(root, 'tmp-')));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const hex = (digest: string): string => digest.replace('sha256:', '');
const archiveName = (digest: string): string => join('archives', `${hex(digest)}.tgz`);
const versionName = (source: string, version: string): string => join('versions', hex(sha256(`${source} ${version}`)));

/**
 * The user's cache, and then one in the temporary folder for where there is no home or it is read-only, as in a pod.
 * Each may throw.
 */
function roots({ env }: Host): (() => string)[] {
  const shared = (): string => {
    // The owner of a new folder is this process's user, who in a pod may have no name.
    const probe = mkdtempSync(join(env.TMPDIR || tmpdir(), 'kplan-'));
    const { uid } = lstatSync(probe);
    rmSync(probe, { recursive: true });
    const root = join(dirname(probe), `kplan-charts-${uid}`);
    const found = lstatSync(root, { throwIfNoEntry: false });
    if (found && (found.uid !== uid || !found.isDirectory())) throw new Error(`${root} is not a folder of this user`);
    return root;
  };
  return [() => join(cacheDir(env), 'charts'), shared];
}

function entries(name: string, host: Host): { path: string; bytes: Buffer }[] {
  return roots(host).flatMap((root) => {
    try {
      const path = join(root(), name);
      return { path, bytes: readFileSync(path) };
    } catch {
      return [];
    }
  });
}

/** Calls `write` with the first cache that takes it. */
function writing<Result>(host: Host, write: (root: string) => Result): Result {
  const details = [];
  for (const rootOf of roots(host)) {
    try {
      const root = rootOf();
      mkdirSync(root, { recursive: true, mode: 0o700 });
      accessSync(root, constants.W_OK);
      return write(root);
    } catch (error) {
      if (error instanceof KplanError) throw error;
      details.push({ text: messageOf(error) });
    }
  }
  throw failure('cache-unwritable', 'cannot write to the cache of charts', {
    details,
    hint: 'set XDG_CACHE_HOME to a folder that can be written',
  });
}

function store(name: string, content: Buffer | string, host: Host): string {
  return writing(host, (root) => {
    const [path, scratch] = [join(root, name), mkdtempSync(join(root, 'tmp-'))];
    try {
      writeFileSync(join(scratch, 'entry'), content);
      mkdirSync(dirname(path), { recursive: true });
      renameSync(join(scratch, 'entry'), path);
      return path;
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  });
}
