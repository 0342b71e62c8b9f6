import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { type JsonObject, textAt, tryParseJson } from '../base/json.js';
import { ApiError } from '../kube/api-error.js';

/** The sandbox's own small client: one server, one token, raw JSON. */
export interface Api {
  /** Undefined if there is no such object. */
  readonly get: (path: string, accept?: string) => Promise<JsonObject | undefined>;
  /** Does nothing if the object exists. */
  readonly create: (path: string, body: object) => Promise<unknown>;
  readonly patch: (path: string, body: object, type?: 'merge' | 'strategic-merge') => Promise<unknown>;
  readonly remove: (path: string, options: object) => Promise<unknown>;
  /** A reply that stays open, on a connection of its own. */
  readonly stream: (path: string, accept: string, signal: AbortSignal) => Promise<IncomingMessage>;
}

interface Call {
  readonly body?: object;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
}

const JSON_TYPE = 'application/json';

export function connect(server: string, ca: string, token: string): Api {
  const pooled = new Agent({ ca, keepAlive: true, maxSockets: 16 });
  const unpooled = new Agent({ ca });
  const common = { authorization: `Bearer ${token}`, 'user-agent': 'sandbox-node', 'content-type': JSON_TYPE };

  async function open(method: string, path: string, { body, headers, signal }: Call): Promise<IncomingMessage> {
    const payload = body ? JSON.stringify(body) : '';
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = request(server + path, {
        method,
        headers: { ...common, ...headers, 'content-length': Buffer.byteLength(payload) },
        ...(signal ? { agent: unpooled, signal } : { agent: pooled, timeout: 60_000 }),
      });
      sent.on('timeout', () => sent.destroy(new Error(`${method} ${path} timed out`)));
      sent.on('response', resolve).on('error', reject).end(payload);
    });
    const status = reply.statusCode ?? 0;
    if (status < 300) return reply;
    throw new ApiError(status, `${method} ${path}: ${textAt(await bodyOf(reply), 'message')}`);
  }

  async function call(
    method: string,
    path: string,
    options: Call,
    ignoredStatus: number,
  ): Promise<JsonObject | undefined> {
    try {
      return await bodyOf(await open(method, path, options));
    } catch (error) {
      if (error instanceof ApiError && error.status === ignoredStatus) return undefined;
      throw error;
    }
  }

  return {
    get: (path, accept = JSON_TYPE) => call('GET', path, { headers: { accept } }, 404),
    create: (path, body) => call('POST', path, { body }, 409),
    patch: (path, body, type = 'merge') =>
      call('PATCH', path, { body, headers: { 'content-type': `application/${type}-patch+json` } }, 404),
    remove: (path, body) => call('DELETE', path, { body }, 404),
    stream: (path, accept, signal) => open('GET', path, { headers: { accept }, signal }),
  };
}

async function bodyOf(reply: IncomingMessage): Promise<JsonObject> {
  const body = await text(reply);
  return (tryParseJson(body) ?? { message: body }) as JsonObject;
}
