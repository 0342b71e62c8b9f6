import pMap from 'p-map';
import { serverOf } from '../cluster/index.js';
import { KplanError } from '../model/diagnostic.js';
import type { RunOptions, StackOptions } from './options.js';
import { awaitLock } from './run/locks.js';
import type { TakeTurn } from './run/turn.js';
import type { Connect } from './session.js';
import type { Declared } from './stacks/declare.js';
import { locate, type Stack, withRecord } from './stacks/open.js';
import type { Scope } from './stacks/plan.js';

export interface ScopeOptions extends StackOptions, RunOptions {
  /** Given by a command that is going to write. */
  readonly takeTurn?: TakeTurn;
}

/** Connects to the clusters of the declared stacks and reads their records. */
export async function openScope(declared: Declared, options: ScopeOptions, connect: Connect): Promise<Scope> {
  const located = await pMap(declared.chosen, (config) => locate(config, options, connect));
  // A plan made while another run is changing the stack would be stale by its turn.
  await options.takeTurn?.(located);
  if (options.takeTurn || options.lockTimeoutMs)
    await pMap(located, ({ cluster, key }) => awaitLock(cluster, key, options));
  const stacks = await pMap(located, withRecord, { concurrency: 16 });
  const servers = new Set(stacks.map(({ cluster }) => cluster.server));
  const isLinked = ({ name, dependsOn }: Stack['config']): boolean =>
    declared.chosen.some((chosen) => chosen.dependsOn.includes(name) || dependsOn.includes(chosen.name));
  // Any other cluster of the project is left alone: this user may not even have a login for it.
  const isNear = ({ context = options.context }: Stack['config']): boolean =>
    servers.has(serverOf({ ...options, context }, options.host) ?? '');
  const openOther = async (config: Stack['config']): Promise<Stack> => {
    const stack = await locate(config, options, connect);
    // Without its record, its sources still say what it wants.
    return withRecord(stack).catch((error: unknown) =>
      error instanceof KplanError ? { ...stack, unreadable: true } : Promise.reject(error),
    );
  };
  const related = declared.others.filter((config) => isLinked(config) || isNear(config));
  return { declared, stacks, others: await pMap(related, openOther, { concurrency: 16 }) };
}
