import { channel, subscribe } from 'node:diagnostics_channel';

/** Something that took time, for `--verbose`. It holds no header, no body and no credential. */
export type Trace = { readonly durationMs: number } & (
  | { readonly type: 'request'; readonly method: string; readonly url: string; readonly outcome: string }
  | { readonly type: 'program'; readonly command: readonly string[]; readonly outcome: string }
  | { readonly type: 'stage'; readonly name: string }
);

const CHANNEL = 'kplan';

export function trace(entry: Trace): void {
  channel(CHANNEL).publish(entry);
}

export function onTrace(listener: (entry: Trace) => void): void {
  subscribe(CHANNEL, (entry) => listener(entry as Trace));
}

/** Does one stage of a command, and traces how long it took. */
export async function stage<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  const began = performance.now();
  try {
    return await work();
  } finally {
    trace({ type: 'stage', name, durationMs: performance.now() - began });
  }
}
