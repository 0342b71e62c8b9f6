import { complain, EXIT } from './terminal.js';

export interface Interrupts {
  readonly signal: AbortSignal;
  /** For Ctrl-C in a raw terminal, which sends no SIGINT. */
  readonly interrupt: () => void;
  /** From here on there may be a lock to release and a record to store, so the first interrupt only asks to stop. */
  readonly beGentle: () => void;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm and other wrappers pass on a signal that the terminal has already sent to the whole group. */
const ECHO_MS = 300;

/** A second interrupt, or one that comes before anything can be written, ends the process after `restore`. */
export function handleInterrupts({
  restore,
  announce,
}: {
  restore?: () => Promise<void>;
  announce: boolean;
}): Interrupts {
  const stop = new AbortController();
  let gentle = false;
  let firstAt: number | undefined;
  const interrupt = (): void => {
    if (gentle && firstAt === undefined) {
      firstAt = Date.now();
      if (announce) complain('Stopping. Interrupt again to quit at once; the lock then expires by itself.\n');
      stop.abort();
    } else if (firstAt === undefined || Date.now() - firstAt > ECHO_MS) {
      void Promise.resolve(restore?.()).finally(() => process.exit(EXIT.interrupted));
    }
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  return {
    signal: stop.signal,
    interrupt,
    beGentle: () => {
      gentle = true;
    },
  };
}
