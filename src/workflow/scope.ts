import pMap from 'p-map';
import { KplanError } from '../model/diagnostic.js';
import type { Connect } from './connections.js';
import type { Declared } from './declared.js';
import type { RunOptions, StackOptions } from './options.js';
import type { Scope } from './propose.js';
import { awaitTurn } from './run.js';
import { locate, type Stack, withRecord } from './stack.js';
import type { TakeTurn } from './watch/turn.js';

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
    await pMap(located, ({ cluster, key }) => awaitTurn(cluster, key, options));
  const stacks = await pMap(located, withRecord, { concurrency: 16 });
  const contexts = new Set(declared.chosen.map(({ context }) => context));
  const isRelated = ({ name, context, dependsOn }: Stack['config']): boolean =>
    contexts.has(context) ||
    declared.chosen.some((chosen) => chosen.dependsOn.includes(name) || dependsOn.includes(chosen.name));
  // The user may have no access to a stack outside the run, and then it has no say.
  const openOther = (config: Stack['config']): Promise<Stack[]> =>
    locate(config, options, connect)
      .then(withRecord)
      .then(
        (stack) => [stack],
        (error: unknown) => (error instanceof KplanError ? [] : Promise.reject(error)),
      );
  return {
    declared,
    stacks,
    others: (await pMap(declared.others.filter(isRelated), openOther, { concurrency: 16 })).flat(),
  };
}
