import pMap from 'p-map';
import { unlessForbidden } from '../kube/api-error.js';
import { KplanError } from '../model/diagnostic.js';
import type { StackHistory } from '../model/status.js';
import { lockAddress, lockHolder } from '../record/lock.js';
import type { StackOptions } from './options.js';
import { leaderAddress } from './run/turn.js';
import { type Connect, withConnections } from './session.js';
import { declare } from './stacks/declare.js';
import { locate, noSuchStack, type Stack, withRecord } from './stacks/open.js';

/** The revisions of stacks, from their records alone. */
export function history(options: StackOptions): Promise<StackHistory[]> {
  return withConnections(options, async (connect) =>
    pMap(await recordedStacks(options, connect), historyOf, { concurrency: 16 }),
  );
}

/** The stacks that the options name, with their records. Only one that a project lists may have none. */
export async function recordedStacks(options: StackOptions, connect: Connect): Promise<Stack[]> {
  const { chosen, file } = await declare(options, 'record');
  const open = async (config: Stack['config']): Promise<Stack> => withRecord(await locate(config, options, connect));
  const stacks = await pMap(chosen, open, { concurrency: 16 });
  await refuseAbsent(stacks.filter(({ config }) => file === undefined || config.sources.length === 0));
  return stacks;
}

export async function refuseAbsent(stacks: readonly Stack[]): Promise<void> {
  const absent = await Promise.all(stacks.filter(({ stored }) => !stored).map(noSuchStack));
  if (absent.length > 0) throw new KplanError(absent.map((diagnostic) => ({ ...diagnostic, severity: 'error' })));
}

export async function historyOf(stack: Pick<Stack, 'cluster' | 'key' | 'stored'>): Promise<StackHistory> {
  const { cluster, key, stored } = stack;
  const [lock, watcher] = await Promise.all(
    [lockAddress(key), leaderAddress(stack)].map((lease) => unlessForbidden(lockHolder(cluster, lease), undefined)),
  );
  return {
    stack: key.name,
    stateNamespace: key.namespace,
    context: cluster.context,
    server: cluster.server,
    objectCount: stored?.record.entries.length ?? 0,
    revisions: stored?.record.revisions ?? [],
    lock,
    watcher,
  };
}
