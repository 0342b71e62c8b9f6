import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { InputOptions } from './options.js';
import { projectFile } from './stacks/declare.js';
import { git } from './stacks/git.js';

/** The commit that the input is from, with `+` after it if the working tree differs. */
export async function commitOf(options: InputOptions): Promise<string | undefined> {
  const { paths = [], kustomize = [], host } = options;
  const [first = projectFile(options) ?? '-'] = [...paths, ...kustomize];
  const place = resolve(host.cwd, first);
  if (first === '-' || !existsSync(place)) return undefined;
  const folder = statSync(place).isDirectory() ? place : dirname(place);
  return git(folder, ['describe', '--always', '--abbrev=40', '--exclude=*', '--dirty=+'], host);
}
