import { setTimeout as sleep } from 'node:timers/promises';
import { failure, KplanError } from '../model/diagnostic.js';
import { lockHolder } from '../record/lock.js';
import { leaderAddress } from '../workflow/run/turn.js';
import { type Connect, withConnections } from '../workflow/session.js';
import { delayAfter, LONGEST_DELAY_MS } from './backlog.js';
import type { Emit, WatchOptions } from './options.js';
import { Keeper, type Surroundings } from './reconciler.js';
import { Findings } from './reporter.js';
import { Sources } from './sources.js';

const STANDBY_POLL_MS = 1000;
/** No waiting cures the command line. */
const MISUSE = ['usage', 'no-input', 'no-stack', 'bad-stack-name'];

/** Follows the sources and the cluster until `signal` aborts. Whatever fails is tried again, for ever. */
export async function watch(options: WatchOptions): Promise<void> {
  const { signal, onEvent } = options;
  if (options.paths?.includes('-'))
    throw failure('usage', 'standard input cannot be watched', { hint: 'name files or folders' });
  let names = options.stacks?.join() ?? '';
  let failures = 0;
  const emit: Emit = (body, stack = names) => {
    if (body.type === 'watch.synced' || body.type === 'watch.standby') failures = 0;
    onEvent({ ...body, at: new Date().toISOString(), stack });
  };
  const findings = new Findings(emit);
  const around: Surroundings = {
    ...{ options, findings, emit },
    sources: new Sources(options),
    onSnapshot: ({ stacks }) => {
      names = stacks.map(({ key }) => key.name).join();
    },
  };
  while (!signal.aborted) {
    try {
      await withConnections(options, (connect) => leadOrStandBy(around, connect));
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof KplanError && error.diagnostics.some(({ code }) => MISUSE.includes(code))) throw error;
      findings.sayError(error);
      const delayMs = delayAfter(++failures, LONGEST_DELAY_MS);
      emit({ type: 'watch.retrying', delayMs });
      const until = Date.now() + delayMs;
      while (!signal.aborted && Date.now() < until && around.sources.state() !== 'changed') await sleep(100);
    }
  }
}

async function leadOrStandBy(around: Surroundings, connect: Connect): Promise<void> {
  const { options, emit, findings } = around;
  const rival = await new Keeper(around, connect).keep();
  if (!rival) return;
  const { place, leader } = rival;
  findings.clearAllBut(new Set());
  emit({ type: 'watch.standby', holder: leader.name });
  while (await lockHolder(place.cluster, leaderAddress(place))) {
    await sleep(STANDBY_POLL_MS, undefined, { signal: options.signal });
  }
}
