import { setTimeout as sleep } from 'node:timers/promises';
import { failure, KplanError } from '../model/diagnostic.js';
import { lockHolder } from '../record/lock.js';
import { leaderAddress } from '../workflow/run/turn.js';
import { type Session, withSession } from '../workflow/session.js';
import { delayAfter, LONGEST_DELAY_MS } from './backlog.js';
import type { Emit, WatchOptions } from './options.js';
import { Reconciler, type Watcher } from './reconciler.js';
import { Reporter } from './reporter.js';
import { Sources } from './sources.js';

const STANDBY_POLL_MS = 1000;
/** Mistakes on the command line, which no retry can cure. */
const MISUSE = ['usage', 'no-input', 'no-stack', 'bad-stack-name'];

/** Follows the sources and the cluster until `signal` aborts. Whatever fails is tried again, for ever. */
export async function watch(options: WatchOptions): Promise<void> {
  const { signal, onEvent } = options;
  if (options.paths?.includes('-'))
    throw failure('usage', 'standard input cannot be watched', { hint: 'name files or folders' });
  const sources = new Sources(options);
  let failures = 0;
  const emit: Emit = (body, stack = sources.stackNames.join()) => {
    if (body.type === 'watch.synced' || body.type === 'watch.standby') failures = 0;
    onEvent({ ...body, at: new Date().toISOString(), stack });
  };
  const reporter = new Reporter(emit);
  const watcher = { options, sources, reporter, emit };
  while (!signal.aborted) {
    try {
      await withSession(options, 'read', (session) => leadOrStandBy(watcher, session));
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof KplanError && error.diagnostics.some(({ code }) => MISUSE.includes(code))) throw error;
      reporter.sayError(error);
      const delayMs = delayAfter(++failures, LONGEST_DELAY_MS);
      emit({ type: 'watch.retrying', delayMs });
      const until = Date.now() + delayMs;
      while (!signal.aborted && Date.now() < until && sources.state() !== 'changed') await sleep(100);
    }
  }
}

async function leadOrStandBy(watcher: Watcher, session: Session): Promise<void> {
  const { options, emit, reporter } = watcher;
  const rival = await new Reconciler(watcher, session).run();
  if (!rival) return;
  const { stack, leader } = rival;
  reporter.clearAllBut(new Set());
  emit({ type: 'watch.standby', holder: leader.name });
  while (await lockHolder(stack.cluster, leaderAddress(stack))) {
    await sleep(STANDBY_POLL_MS, undefined, { signal: options.signal });
  }
}
