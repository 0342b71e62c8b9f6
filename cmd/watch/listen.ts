import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { failure, messageOf } from '../../src/model/diagnostic.js';
import type { Metrics } from '../../src/ui/metrics.js';

/** Serves a watcher's probes and metrics on `HOST:PORT` or, with `:PORT`, on every interface. */
export async function listen(address: string, metrics: Metrics): Promise<{ url: string; close: () => void }> {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(address) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw failure('usage', `--listen ${address} is not an address`, {
      hint: 'write it like 127.0.0.1:8080, or :8080 for every interface',
    });
  }
  const pages = new Map<string, () => [status: number, body: string]>([
    ['/healthz', () => [200, 'ok\n']],
    ['/readyz', () => (metrics.isReady() ? [200, 'ok\n'] : [503, 'not started\n'])],
    ['/metrics', () => [200, metrics.text(process.memoryUsage.rss())]],
  ]);
  const server = createServer(({ url = '' }, response) => {
    const [status, body] = pages.get(url.replace(/\?.*/, ''))?.() ?? [404, `try ${[...pages.keys()].join(', ')}\n`];
    response.writeHead(status, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(body);
  });
  await once(server.listen(Number(port), bracketed ?? (plain || undefined)), 'listening').catch((error: unknown) => {
    throw failure('cannot-listen', `cannot listen on ${address}: ${messageOf(error)}`, {
      hint: 'choose another address',
    });
  });
  const bound = server.address() as AddressInfo;
  const host = bound.family === 'IPv6' ? `[${bound.address}]` : bound.address;
  return { url: `http://${host}:${bound.port}`, close: () => server.close().closeAllConnections() };
}
