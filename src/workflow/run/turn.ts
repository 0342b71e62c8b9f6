import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { faultOf, unlessForbidden } from '../../kube/api-error.js';
import { passingFaults } from '../../kube/retry.js';
import type { Address } from '../../model/cluster.js';
import { KplanError, warning } from '../../model/diagnostic.js';
import { acquireLock, type Holder, type Lock, lockAddress, lockHolder } from '../../record/lock.js';
import { emitter } from '../emitter.js';
import type { RunOptions, StackOptions } from '../options.js';
import { type Connect, withConnections } from '../session.js';
import type { Stack } from '../stacks/open.js';
import { holderName } from './locks.js';

export type Place = Pick<Stack, 'cluster' | 'key'>;
export type TakeTurn = (places: readonly Place[]) => Promise<void>;

const POLL_MS = 250;
/** A question left unanswered in some terminal must not stop repairs for good. */
const LONGEST_TURN_MS = 15 * 60_000;

/** The Lease of the watcher that heals a stack. */
export function leaderAddress({ key }: Place): Address {
  return lockAddress(key, '.watch');
}

/** The Lease by which a person asks that watcher to stand back. */
function turnAddress({ key }: Place): Address {
  return lockAddress(key, '.turn');
}

/** Gives a command that writes its connections, and the means to take its turn. */
export function inTurn<T>(
  options: StackOptions & RunOptions,
  body: (connect: Connect, takeTurn: TakeTurn) => Promise<T>,
): Promise<T> {
  return withConnections(options, (connect) => withTurns(options, (takeTurn) => body(connect, takeTurn)));
}

/**
 * Lets `body` ask the watchers of stacks to stand back until it ends. Waiting for the lock alone would not do:
 * the next repair would make the plan stale while it is being read.
 */
async function withTurns<T>(options: StackOptions & RunOptions, body: (takeTurn: TakeTurn) => Promise<T>): Promise<T> {
  const turns: Lock[] = [];
  const take = async (place: Place): Promise<void> => {
    const { cluster, key } = place;
    const leader = await unlessForbidden(lockHolder(cluster, leaderAddress(place)), undefined);
    if (!leader) return;
    const wait = { timeoutMs: 0, signal: options.signal };
    try {
      turns.push(await acquireLock(cluster, turnAddress(place), holderName(options.host), wait, passingFaults(10_000)));
    } catch (error) {
      // Someone else has the turn, or this user may not ask for one. The stack's own lock decides.
      if (error instanceof KplanError || faultOf(error)) return;
      throw error;
    }
    // The first pause lets a run that the watcher had already decided on take its lock.
    for (let polls = 0; ; polls++) {
      await sleep(POLL_MS, undefined, { signal: options.signal });
      if ((await lockHolder(cluster, lockAddress(key)))?.name !== leader.name) return;
      if (polls !== 4) continue;
      const diagnostic = warning('waiting-for-lock', `waiting for the watcher ${leader.name} to step aside`, {
        hint: 'it first lets a running Job or hook finish',
      });
      emitter(options)(key.name, { type: 'diagnostic', diagnostic });
    }
  };
  try {
    return await body(async (places) => void (await pMap(places, take, { concurrency: 16, stopOnError: true })));
  } finally {
    await Promise.all(turns.map((turn) => turn.release()));
  }
}

/** Who has asked for a turn at any of these stacks. */
export async function turnTaker(places: readonly Place[]): Promise<Holder | undefined> {
  const takers = await pMap(places, async (place) => {
    const taker = await lockHolder(place.cluster, turnAddress(place));
    return taker && place.cluster.now() - Date.parse(taker.since) < LONGEST_TURN_MS ? taker : undefined;
  });
  return takers.find(Boolean);
}
