import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { tlsFor } from './harness.js';

/** Serves admission reviews at a Service's cluster IP, which in the sandbox is on loopback. `judge` gives a denial. */
export async function serveWebhook({ metadata, spec }, judge) {
  const { caBundle, ...tls } = await tlsFor([`${metadata.name}.${metadata.namespace}.svc`]);
  const server = createServer(tls, async (incoming, outgoing) => {
    const { request, ...review } = await json(incoming);
    const message = judge(request);
    const response = { uid: request.uid, allowed: !message, status: { message } };
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
  });
  await once(server.listen(spec.ports[0].port, spec.clusterIP), 'listening');
  return { caBundle, close: () => server.close().closeAllConnections() };
}
