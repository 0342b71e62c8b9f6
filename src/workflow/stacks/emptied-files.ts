// An empty file is far more often a failed redirect or a half-done save than a wish to prune what it held.
import { dirname, relative, sep } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { type Diagnostic, problem } from '../../model/diagnostic.js';
import type { StackRecord } from '../../model/record.js';
import type { SourceFile } from '../../model/resource.js';

const HOW_TO_PRUNE = 'if that is meant, delete the file or leave a # comment in it';

/** An error for each file that held objects at the last apply, and is empty now. */
export function emptiedFiles(files: readonly SourceFile[], record: StackRecord | undefined): Diagnostic[] {
  if (!files.some(({ holds }) => holds === 'nothing')) return [];
  const find = finder(files);
  const emptied = new Set(
    record?.files?.flatMap((name) => find(name) ?? []).filter(({ holds }) => holds === 'nothing'),
  );
  return [...emptied].map(({ label }) =>
    problem('empty-input', `${label} is empty but had content at the last apply, so nothing is applied or pruned`, {
      hint: `put its content back; ${HOW_TO_PRUNE}`,
    }),
  );
}

/** For a plan that prunes: an error for each empty input of which the record cannot say what it held. */
export function unknownEmptyFiles(files: readonly SourceFile[], record: StackRecord): Diagnostic[] {
  return files
    .filter(({ holds, path }) => holds === 'nothing' && !(path && record.files))
    .map(({ label, path }) =>
      path
        ? problem('empty-input', `${label} is empty and may have held what would go, so nothing is applied or pruned`, {
            hint: `put back any content that it had; ${HOW_TO_PRUNE}`,
          })
        : problem('empty-input', `no objects in ${label}, so nothing is applied or pruned`, {
            hint: 'to prune what it held, leave it out of the input',
          }),
    );
}

/** The next record's `files`. A run that leaves objects unpruned must not forget the files that those came from. */
export function filesToRecord(
  files: readonly SourceFile[],
  record: StackRecord,
  leavesSome: boolean,
): StackRecord['files'] {
  if (leavesSome && !record.files) return undefined;
  const held = [...byName(files)].flatMap(([name, { holds }]) => (holds === 'objects' ? name : []));
  const find = finder(files);
  const absent = leavesSome ? (record.files ?? []).filter((name) => !find(name)) : [];
  return [...held, ...absent].sort();
}

/** Names that depend neither on the working directory nor on where the repository is. */
function byName(files: readonly SourceFile[]): Map<string, SourceFile> {
  const located = files.flatMap((file) => (file.path ? { file, path: file.path } : []));
  let root = dirname(located[0]?.path ?? '');
  for (const { path } of located) while (!path.startsWith(root + sep) && root !== dirname(root)) root = dirname(root);
  return new Map(located.map(({ file, path }) => [relative(root, path).replaceAll(sep, '/'), file]));
}

/**
 * Finds the file that a recorded name stands for. All names shift when a source is added or named in another way, so
 * one that no file has goes to the shortest path that ends in the same folder and file.
 */
function finder(files: readonly SourceFile[]): (name: string) => SourceFile | undefined {
  const named = byName(files);
  const shortestFirst = [...named].sort(([a], [b]) => a.length - b.length).map(([, file]) => file);
  const byEnding = [1, 2].map((length) =>
    groupBy(shortestFirst, ({ path = '' }) => path.split(sep).slice(-length).join('/')),
  );
  return (name) => {
    const ending = name.split('/').slice(-2);
    return named.get(name) ?? byEnding[ending.length - 1]?.get(ending.join('/'))?.[0];
  };
}
