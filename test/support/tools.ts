import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The paths of programs on PATH. Without one the calling test is skipped, or fails when KPLAN_REQUIRE_TOOLS is set. */
export function tools(context, ...names: string[]): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.map((name) => {
    const path = folders.map((folder) => join(folder, name)).find(existsSync);
    if (path) return path;
    const message = `${name} is not on PATH`;
    if (process.env.KPLAN_REQUIRE_TOOLS) throw new Error(message);
    return context.skip(message);
  });
}

/** A new age key: `env` lets sops decrypt what `encrypt` gives. */
export function sopsKey(context) {
  const [sops, keygen] = tools(context, 'sops', 'age-keygen');
  const key = execFileSync(keygen, { encoding: 'utf8', stdio: 'pipe' });
  const recipient = /age1\w+/.exec(key)[0];
  const encrypt = (plain: string, options: string[] = [], type = 'yaml') =>
    execFileSync(sops, ['encrypt', `--age=${recipient}`, `--filename-override=file.${type}`, ...options], {
      input: plain,
      encoding: 'utf8',
    });
  return { encrypt, env: { SOPS_AGE_KEY: /AGE-SECRET-KEY-\w+/.exec(key)[0] } };
}
