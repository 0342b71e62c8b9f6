import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { parse } from 'yaml';
import { type Cluster, folder } from './harness.js';

/** One request that the proxy holds. A handler ends it with `forward`, `reply` or `reset`, or leaves it hanging. */
export interface Exchange {
  readonly method: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly headers: IncomingMessage['headers'];
  /** It would change something: not a read and not a dry run. */
  readonly writes: boolean;
  readonly watches: boolean;
  readonly response: ServerResponse;
  forward(): Promise<void>;
  /** Passes the request on, and keeps the reply from the client. */
  send(): Promise<IncomingMessage>;
  reply(status: number, body: unknown, headers?: OutgoingHttpHeaders): void;
  reset(): void;
}

export interface Proxy {
  readonly kubeconfig: string;
  /** For a command that is to go through the proxy. */
  readonly env: Record<string, string>;
  /** Resolves once the server has answered every write that was passed on. */
  close(): Promise<void>;
}

/** An HTTPS proxy on loopback in front of a sandbox. Where the server cannot be reached, the client gets a reset. */
export async function startProxy(cluster: Cluster, handle: (exchange: Exchange) => unknown): Promise<Proxy> {
  const config = parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const entry = config.clusters[0].cluster;
  const agent = new Agent({ keepAlive: true, ca: Buffer.from(entry['certificate-authority-data'], 'base64') });
  const writing: Promise<unknown>[] = [];

  const server = createServer(await cluster.clientCertificate('proxy'), async (incoming, response) => {
    const { method = 'GET', url = '', headers } = incoming;
    const { pathname: path, searchParams: query } = new URL(url, cluster.server);
    const writes = method !== 'GET' && !query.has('dryRun');
    const reset = () => void response.destroy();
    try {
      const body = await buffer(incoming);
      const send = async () => {
        const outgoing = request(cluster.server + url, { method, headers, agent }).end(body);
        const answered = once(outgoing.on('error', reset), 'response');
        if (writes) writing.push(answered.catch(() => undefined));
        else response.on('close', () => response.writableFinished || outgoing.destroy());
        return ((await answered)[0] as IncomingMessage).on('error', reset);
      };
      const forward = async () => {
        const answer = await send();
        response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
        answer.pipe(response);
      };
      const reply: Exchange['reply'] = (status, content, extra) =>
        void response
          .writeHead(status, { 'content-type': 'application/json', ...extra })
          .end(`${JSON.stringify(content)}\n`);
      await handle({
        method,
        path,
        query,
        headers,
        writes,
        watches: query.has('watch'),
        response,
        forward,
        send,
        reply,
        reset,
      });
    } catch {
      reset();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  entry.server = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  entry['tls-server-name'] = 'localhost';
  const kubeconfig = join(folder({ kubeconfig: JSON.stringify(config) }), 'kubeconfig');
  return {
    kubeconfig,
    env: { KUBECONFIG: kubeconfig },
    async close() {
      server.close().closeAllConnections();
      await Promise.all(writing);
      agent.destroy();
    },
  };
}
