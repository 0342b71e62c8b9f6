import { createHash } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { failure } from '../../model/diagnostic.js';
import type { Host } from '../../model/host.js';
import { canonicalRemote, git } from './git.js';

/** It is part of a Secret's name and the value of a label. */
const VALID = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

export function checkStackName(name: string): string {
  if (VALID.test(name)) return name;
  throw failure('bad-stack-name', `${JSON.stringify(name)} cannot be the name of a stack`, {
    hint: 'use up to 63 lower-case letters, digits and hyphens',
  });
}

/**
 * A name that is the same wherever the repository is cloned, and differs between any two inputs. It must never
 * change for the same input, or the stack would lose its record.
 */
export async function deriveStackName(paths: readonly string[], host: Host): Promise<string> {
  const places = paths.map((path) => resolve(host.cwd, path));
  if (paths.includes('-') || places.some((place) => existsSync(place) && statSync(place).isFIFO())) {
    throw failure('no-stack', 'standard input needs a stack name', { hint: 'pass --stack NAME' });
  }
  const repositories = new Map<string, Promise<Repository | undefined>>();
  const identities = await Promise.all(
    places.map(async (given) => {
      // A path that is gone keeps its name, so that its stack can still be destroyed.
      let found = given;
      while (!existsSync(found)) found = dirname(found);
      const real = realpathSync(found);
      const place = resolve(real, relative(found, given));
      const folder = statSync(real).isDirectory() ? real : dirname(real);
      if (!repositories.has(folder)) repositories.set(folder, repositoryOf(folder, host));
      const repository = await repositories.get(folder);
      return repository ? `${repository.remote}//${relative(repository.root, place).replaceAll(sep, '/')}` : place;
    }),
  );
  const sorted = [...new Set(identities)].sort();
  const digest = createHash('sha256').update(sorted.join('\n')).digest('hex').slice(0, 10);
  const word = basename(sorted[0] ?? '')
    .replace(/\.(ya?ml|json)$/i, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-');
  return `${word.slice(0, 30).replace(/^-|-$/g, '') || 'stack'}-${digest}`;
}

interface Repository {
  readonly root: string;
  readonly remote: string;
}

async function repositoryOf(folder: string, host: Host): Promise<Repository | undefined> {
  const [root, remotes = ''] = await Promise.all([
    git(folder, ['rev-parse', '--show-toplevel'], host),
    git(folder, ['config', '--local', '--get-regexp', '^remote\\..*\\.url$'], host),
  ]);
  const lines = remotes.split('\n').sort();
  const url = (lines.find((line) => line.startsWith('remote.origin.url ')) ?? lines[0])?.replace(/^\S+ /, '');
  return root && url ? { root: realpathSync(root), remote: canonicalRemote(url) } : undefined;
}
