import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo, Server } from 'node:net';
import { generate } from 'selfsigned';
import { onTestFinished } from 'vitest';

async function certify(name, ca = undefined, altNames = undefined) {
  const extensions = altNames ? [{ name: 'subjectAltName', altNames }] : [{ name: 'basicConstraints', cA: true }];
  const options = { keyType: 'ec', algorithm: 'sha256', extensions, ca };
  const made = await generate([{ name: 'commonName', value: name }], options as Parameters<typeof generate>[1]);
  return { cert: made.cert, key: made.private };
}

export const root = await certify('root');
export const mid = await certify('mid', root);
export const other = await certify('other');
export const leaf = await certify('server', mid, [
  { type: 7, ip: '127.0.0.1' },
  { type: 2, value: 'api.test' },
]);
export const SERVER_TLS = { key: leaf.key, cert: `${leaf.cert}\n${mid.cert}` };

/** Listens on loopback until the test ends, and gives the port. */
export async function listening(server: Server): Promise<number> {
  server.on('connection', (socket) => {
    socket.on('error', () => {});
    sockets.push(socket);
  });
  const sockets = [];
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/** A server for 127.0.0.1 and api.test, whose certificate leads through `mid` to `root`. */
export function secureServer(listener: RequestListener): Promise<number> {
  return listening(createServer(SERVER_TLS, listener));
}
