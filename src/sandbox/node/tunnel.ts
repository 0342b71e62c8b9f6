import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, isIPv4, type Server } from 'node:net';
import type { Duplex } from 'node:stream';

/** Gives the in-process server that answers for an address, if there is one. */
type FindBackend = (host: string, port: number) => Server | undefined;

export interface Tunnel {
  readonly addBackend: (find: FindBackend) => void;
}

const ESTABLISHED = 'HTTP/1.1 200 OK\r\n\r\n';

/** The address to dial for a host, if it is on loopback. No name is ever looked up. */
export function loopbackAddress(host: string): string | undefined {
  if (host === 'localhost') return '127.0.0.1';
  return host === '::1' || (isIPv4(host) && host.startsWith('127.')) ? host : undefined;
}

/**
 * The HTTP CONNECT proxy through which the API server dials webhooks, aggregated APIs and the kubelet. It refuses
 * whatever is not on loopback. An in-process backend needs no port of its own, so it can serve port 443 without root, and
 * sandboxes with the same Service range do not clash.
 */
export async function openTunnel(socketPath: string): Promise<Tunnel> {
  const finders: FindBackend[] = [];
  const server = createServer().on('connect', ({ url = '' }, client: Duplex) => {
    client.on('error', () => client.destroy());
    // The API server quotes the status line in its error.
    const refuse = (cause: string): unknown => client.end(`HTTP/1.1 502 dial tcp ${url}: ${cause}\r\n\r\n`);
    const [, name = '', digits] = /^\[?(.*?)\]?:(\d+)$/.exec(url) ?? [];
    const host = loopbackAddress(name);
    const port = Number(digits);
    if (!host || port > 65_535) return refuse('the sandbox dials only loopback addresses');
    const backend = finders.map((find) => find(host, port)).find(Boolean);
    if (backend) return client.write(ESTABLISHED, () => backend.emit('connection', client));
    let connected = false;
    const upstream = connect({ host, port, noDelay: true }, () => {
      connected = true;
      client.write(ESTABLISHED);
      client.pipe(upstream).pipe(client);
    });
    upstream.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (connected) client.destroy();
      else refuse(`connect: ${code === 'ECONNREFUSED' ? 'connection refused' : code}`);
    });
    return client.on('close', () => upstream.destroy());
  });
  await once(server.listen(socketPath), 'listening');
  return { addBackend: (find) => finders.push(find) };
}
