// The files of a chart as Helm loads them, from a folder or an archive.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import picomatch from 'picomatch';
import { Parser } from 'tar';
import type { JsonObject } from '../../../../base/json.js';
import { failure, KplanError, messageOf } from '../../../../model/diagnostic.js';
import { parseValues } from '../../../objects/parse.js';
import { unreadable } from '../../path-errors.js';

/** By path within the chart, with `/` between its parts. */
export type ChartFiles = ReadonlyMap<string, Buffer>;

type IgnoreRule = (name: string, isFolder: boolean) => boolean;

/** Helm's own limit for an unpacked chart. */
const LARGEST_CHART = 100 * 1024 * 1024;
const TOO_LARGE = "it passes Helm's limit of 100 MiB";
/** Helm matches with Go's `filepath.Match`, which has only `*`, `?` and `[]`. */
const GO_GLOB = { dot: true, nobrace: true, noextglob: true, nonegate: true, noglobstar: true };

/** Follows links, and leaves out `.git` and what `.helmignore` excludes. */
export function readFolder(root: string, label: string): ChartFiles {
  const files = new Map<string, Buffer>();
  let size = 0;
  const reading = <T>(name: string, read: (path: string) => T): T => {
    try {
      return read(resolve(root, name));
    } catch (error) {
      throw error instanceof KplanError ? error : new KplanError([unreadable(join(label, name), error)]);
    }
  };
  const rules = reading('.helmignore', (path) => ignoreRules(existsSync(path) ? readFileSync(path, 'utf8') : ''));
  const add = (name: string, above: readonly string[]): void =>
    reading(name, (path) => {
      const stats = statSync(path);
      if (name !== '' && rules.some((ignores) => ignores(name, stats.isDirectory()))) return;
      if (stats.isDirectory()) {
        const real = realpathSync.native(path);
        if (above.includes(real)) throw new Error('it links to a folder that contains it');
        for (const child of readdirSync(path)) if (child !== '.git') add(posix.join(name, child), [...above, real]);
        return;
      }
      if (!stats.isFile()) throw new Error('it is not a regular file; list it in .helmignore');
      size += stats.size;
      if (size > LARGEST_CHART) throw notChart(label, TOO_LARGE, 'list what is no part of it in .helmignore');
      files.set(name, readFileSync(path));
    });
  if (!existsSync(join(root, 'Chart.yaml'))) throw notChart(label, 'it has no Chart.yaml');
  add('', []);
  return files;
}

/** Unlike git, Helm takes `!pattern` to exclude everything that does not match. */
function ignoreRules(text: string): IgnoreRule[] {
  return [...text.split('\n'), 'templates/.?*'].flatMap((line) => {
    const [, negation, pattern = '', folderOnly] = /^(!)?(.*?)(\/)?$/s.exec(line.trim()) ?? [];
    const glob = pattern.replace(/^\//, '');
    if (glob === '' || line.trim().startsWith('#')) return [];
    // To Go, `./a` matches no path, and `(`, `|` and the like are themselves.
    const expression = picomatch.makeRe(glob.replace(/^\.(?=\/)|(?<!\\)[()|+"]/g, '\\$&'), GO_GLOB);
    return (name: string, isFolder: boolean) =>
      ((isFolder || !folderOnly) && expression.test(pattern.includes('/') ? name : posix.basename(name))) !==
      Boolean(negation);
  });
}

export function readArchive(archive: Buffer, label: string): ChartFiles {
  const files = new Map<string, Buffer>();
  try {
    const parser = new Parser({
      onReadEntry: (entry) => {
        const chunks: Buffer[] = [];
        const name = posix.normalize(entry.path.split(/[/\\]/).slice(1).join('/'));
        entry.on('data', (chunk: Buffer) => chunks.push(chunk));
        entry.on('end', () => entry.type !== 'Directory' && files.set(name, Buffer.concat(chunks)));
      },
    });
    parser.end(gunzipSync(archive, { maxOutputLength: LARGEST_CHART }));
  } catch (error) {
    throw notChart(label, error instanceof RangeError ? TOO_LARGE : `it is not a .tgz archive (${messageOf(error)})`);
  }
  if (!files.has('Chart.yaml')) throw notChart(label, 'it has no Chart.yaml');
  return files;
}

/** What is wrong with such a file is for Helm to say. */
export function yamlOf(files: ChartFiles, name: string): JsonObject {
  return parseValues(files.get(name) ?? '', name).documents[0]?.manifest ?? {};
}

export function notChart(label: string, reason: string, hint?: string): KplanError {
  return failure('invalid-chart', `cannot load the chart ${label}: ${reason}`, { hint });
}
