import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { decodeText } from '../base/encoding.js';
import { lineFinder } from '../load/syntax/lines.js';
import { failure, messageOf } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

/** The text of kplan.yaml or of a variable file. Unlike in a manifest, an invalid byte is an error. */
export async function readText(file: string, host: Host): Promise<string> {
  let bytes: Uint8Array;
  try {
    bytes = await readFile(resolve(host.cwd, file));
  } catch (error) {
    const cause = FILE_ERRORS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw failure('path-unreadable', `cannot read ${file}: ${cause}`);
  }
  const { text, invalidAt } = decodeText(bytes);
  const bad = invalidAt >= 0 ? invalidAt : text.indexOf('\0');
  if (bad < 0) return text;
  const source = { file, line: lineFinder(text)(bad) };
  throw failure('invalid-encoding', 'the file is not valid Unicode', { source, hint: 'save it as UTF-8' });
}
