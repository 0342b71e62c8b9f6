import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onExit } from 'signal-exit';
import { failure, messageOf } from '../../model/diagnostic.js';
import type { Host } from '../../model/host.js';

/** An empty folder that only this user can read. It is removed at the latest when the process exits or is interrupted. */
export function temporaryFolder({ env }: Host): { readonly path: string; readonly remove: () => void } {
  const path = mkdtempSync(join(env.TMPDIR || tmpdir(), 'kplan-'));
  const erase = (): void => rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  // By then the programs that write to it have been killed.
  const forget = onExit(erase, { alwaysLast: true });
  return {
    path,
    remove(): void {
      forget();
      erase();
    },
  };
}

export async function withTemporaryFolder<Result>(host: Host, use: (path: string) => Promise<Result>): Promise<Result> {
  let folder: ReturnType<typeof temporaryFolder>;
  try {
    folder = temporaryFolder(host);
  } catch (error) {
    throw failure('no-temporary-folder', `cannot make a temporary folder: ${messageOf(error)}`, {
      hint: 'set TMPDIR to a folder that can be written',
    });
  }
  try {
    return await use(folder.path);
  } finally {
    folder.remove();
  }
}
