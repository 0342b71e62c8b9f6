import { onTestFinished } from 'vitest';
import { until } from './harness.js';
import type { Running } from './run.js';

/** A running `kplan watch -o json`, which ends with the test. Concurrent tests pass their own `onTestFinished`. */
export function watcher(running: Running, cleanUp = onTestFinished) {
  let stdout = '';
  running.child.stdout?.on('data', (text) => {
    stdout += text;
  });
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    running.child.kill(signal);
    return running.done;
  };
  cleanUp(async () => void (await stop('SIGKILL')));
  const events = (type?: string) =>
    stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((event) => !type || event.type === type);
  /** Like `until`, but a failure quotes the output. */
  const sees = <T>(probe: () => T | Promise<T>) =>
    until(probe, 90_000).catch((error) => {
      throw new Error(`${error.message}\n${running.output()}`);
    });
  return {
    ...running,
    events,
    stop,
    sees,
    /** Waits for the nth event of a type. */
    says: (type: string, nth = 1) => sees(() => events(type)[nth - 1]),
    complains: (code: string) =>
      sees(() => events('diagnostic').find(({ diagnostic }) => diagnostic.code === code)?.diagnostic),
  };
}
