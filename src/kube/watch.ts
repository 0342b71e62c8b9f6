import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JsonObject, numberAt, objectAt, parseJson, textAt } from '../base/json.js';
import type { WatchListener } from '../model/cluster.js';
import { ApiError, faultOf } from './api-error.js';

export interface Watchable {
  readonly list: () => Promise<{ readonly items: JsonObject[]; readonly resourceVersion: string }>;
  readonly open: (resourceVersion: string) => Promise<IncomingMessage>;
  /** The pause after so many failures in a row. */
  readonly delayMs: (failures: number) => number;
}

const POLL_MS = 1000;

/** Resumes from the last version seen, lists again when that version has expired, and never gives up. */
export async function keepWatching(source: Watchable, listener: WatchListener, signal: AbortSignal): Promise<void> {
  let version: string | undefined;
  let failures = 0;
  while (!signal.aborted) {
    const began = Date.now();
    let pauseMs = 0;
    try {
      if (version === undefined) {
        const { items, resourceVersion } = await source.list();
        if (signal.aborted) return;
        listener.onList(items);
        version = resourceVersion;
      }
      for await (const line of lines(await source.open(version))) {
        const event = parseJson(line);
        const [type, object] = [textAt(event, 'type'), objectAt(event, 'object')];
        if (type === 'ERROR') throw new ApiError(numberAt(object, 'code') ?? 500, textAt(object, 'message') ?? '');
        failures = 0;
        version = textAt(object, 'metadata', 'resourceVersion') ?? version;
        if (type !== 'BOOKMARK') listener.onChange(object, type === 'DELETED');
      }
      if (Date.now() - began < POLL_MS) pauseMs = source.delayMs(++failures);
    } catch (error) {
      if (signal.aborted) return;
      const status = error instanceof ApiError ? error.status : 0;
      const onlyListable = version !== undefined && (faultOf(error) === 'forbidden' || status === 405);
      // 410 is an expired version; 504 is one from the future, after the storage was restored.
      if (onlyListable || status === 410 || status === 504) version = undefined;
      else listener.onError(error);
      const retryAfterMs = (error instanceof ApiError && error.retryAfterMs) || 0;
      pauseMs = onlyListable ? POLL_MS : Math.max(retryAfterMs, source.delayMs(++failures));
    }
    await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
  }
}

/** Whole lines only: what is left when the stream is cut is dropped. */
async function* lines(stream: IncomingMessage): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
    const pieces = chunk.split('\n');
    pieces[0] = rest + pieces[0];
    rest = pieces.pop() ?? '';
    yield* pieces.filter(Boolean);
  }
}
