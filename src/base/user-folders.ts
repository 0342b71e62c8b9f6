import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

type Environment = Readonly<Record<string, string | undefined>>;

/** kplan's folder below one of the XDG base directories. `fallback` is that directory's place in the home folder. */
export function userFolder(env: Environment, variable: string, fallback: string): string {
  const chosen = env[variable];
  return join(chosen && isAbsolute(chosen) ? chosen : join(env.HOME || homedir(), fallback), 'kplan');
}

export function cacheDir(env: Environment): string {
  return userFolder(env, 'XDG_CACHE_HOME', '.cache');
}
