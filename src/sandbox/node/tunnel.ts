import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, isIPv4, type Server } from 'node:net';
import type { Duplex } from 'node:stream';

/** Gives the server that plays whatever listens at an address, if one does. */
type StandIn = (host: string, port: number) => Server | undefined;

export interface Tunnel {
  readonly addStandIn: (standIn: StandIn) => void;
}

const ESTABLISHED = 'HTTP/1.1 200 OK\r\n\r\n';

/** The address to dial for a host, if it is on loopback. No name is ever looked up. */
export function loopbackAddress(host: string): string | undefined {
  if (host === 'localhost') return '127.0.0.1';
  return host === '::1' || (isIPv4(host) && host.startsWith('127.')) ? host : undefined;
}

/**
 * The HTTP CONNECT proxy through which the API server dials webhooks, aggregated APIs and the kubelet. It refuses
 * whatever is not on loopback. A stand-in needs no port of its own, so it can play port 443 without root, and
 * sandboxes with the same Service range do not clash.
 */
export async function openTunnel(socketPath: string): Promise<Tunnel> {
  const standIns: StandIn[] = [];
  const server = createServer().on('connect', ({ url = '' }, client: Duplex) => {
    client.on('error', () => client.destroy());
    // The API server quotes the status line in its error.
    const refuse = (cause: string): unknown => client.end(`HTTP/1.1 502 dial tcp ${url}: ${cause}\r\n\r\n`);
    const [, name = '', digits] = /^\[?(.*?)\]?:(\d+)$/.exec(url) ?? [];
    const host = loopbackAddress(name);
    const port = Number(digits);
    if (!host || port > 65_535) return refuse('the sandbox dials only loopback addresses');
    const standIn = standIns.map((find) => find(host, port)).find(Boolean);
    if (standIn) return client.write(ESTABLISHED, () => standIn.emit('connection', client));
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
  return { addStandIn: (standIn) => standIns.push(standIn) };
}
