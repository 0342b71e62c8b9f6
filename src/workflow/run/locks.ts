import { hostname, userInfo } from 'node:os';
import { unlessForbidden } from '../../kube/api-error.js';
import { warning } from '../../model/diagnostic.js';
import type { Host } from '../../model/host.js';
import type { StackLocation } from '../../model/stack.js';
import { awaitUnlocked, type LockWait, lockAddress } from '../../record/lock.js';
import type { RunOptions } from '../options.js';
import { emitDiagnostic } from './events.js';

export type LockOptions = Pick<RunOptions, 'lockTimeoutMs' | 'signal' | 'onEvent'>;

/** Waits for any other run of the stack to end, or refuses. Writes nothing. */
export async function awaitLock({ cluster, key }: StackLocation, options: LockOptions): Promise<void> {
  await unlessForbidden(awaitUnlocked(cluster, lockAddress(key), lockWait(key.name, options)), undefined);
}

export function lockWait(stack: string, options: LockOptions): LockWait {
  return {
    timeoutMs: options.lockTimeoutMs ?? 0,
    signal: options.signal,
    onWait: ({ name }, expiresInMs) => {
      const hint = `if that run is dead, its lock expires within ${Math.ceil(expiresInMs / 1000)}s`;
      emitDiagnostic(options, stack, warning('waiting-for-lock', `waiting for the lock held by ${name}`, { hint }));
    },
  };
}

export function holderName(host: Host): string {
  return `${whoAmI(host)}${host.pid ? ` (pid ${host.pid})` : ''}`;
}

export function whoAmI({ env }: Host): string {
  try {
    return `${env.GITHUB_ACTOR ?? env.GITLAB_USER_LOGIN ?? userInfo().username}@${hostname()}`;
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return hostname();
  }
}
