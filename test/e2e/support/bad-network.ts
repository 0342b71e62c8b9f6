import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Exchange } from './proxy.js';
import { seeded } from './seeded.js';

const status = (code: number, reason: string, message: string) => ({ kind: 'Status', code, reason, message });

const OF_ANY_REQUEST = {
  throttled: ({ reply }: Exchange) => reply(429, status(429, 'TooManyRequests', 'slow down'), { 'retry-after': '1' }),
  'server error': ({ reply }: Exchange) => reply(500, status(500, 'InternalError', 'something broke')),
  reset: ({ reset }: Exchange) => reset(),
  async 'lost reply'({ send, reset }: Exchange) {
    (await send()).destroy();
    reset();
  },
  async 'half a reply'({ send, response, reset }: Exchange) {
    const answer = await send();
    response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    const [chunk] = await once(answer, 'data');
    response.write(chunk.subarray(0, chunk.length / 2), reset);
  },
};

const OF_A_WATCH = {
  async 'cut watch'({ forward, reset }: Exchange) {
    await forward();
    await sleep(150);
    reset();
  },
  'expired watch': ({ reply }: Exchange) =>
    reply(200, { type: 'ERROR', object: status(410, 'Expired', 'too old resource version') }),
};

export const FAULTS = { ...OF_ANY_REQUEST, ...OF_A_WATCH };

/**
 * A handler for `startProxy` that fails a tenth of the requests, and counts the faults by name. Watches are few, so
 * half of those that get through are cut or expire as well.
 */
export function badNetwork(seed: number) {
  const random = seeded(seed);
  const counts: Record<string, number> = {};
  const handle = (exchange: Exchange) => {
    const table = random() < 0.1 ? OF_ANY_REQUEST : exchange.watches && random() < 0.5 ? OF_A_WATCH : {};
    const faults = Object.keys(table) as (keyof typeof FAULTS)[];
    const fault = faults[Math.floor(random() * faults.length)];
    counts[fault ?? 'none'] = (counts[fault ?? 'none'] ?? 0) + 1;
    return fault ? FAULTS[fault](exchange) : exchange.forward();
  };
  return { handle, counts };
}
