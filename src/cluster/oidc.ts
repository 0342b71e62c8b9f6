import { once } from 'node:events';
import { accessSync, constants } from 'node:fs';
import { type IncomingMessage, type OutgoingHttpHeaders, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { type Json, type JsonObject, textAt, tryParseJson, valueAt } from '../base/json.js';
import { startTrace } from '../base/trace.js';
import { failure, messageOf } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';
import { type ClusterTarget, readProviderConfig, type UserEntry, updateProviderConfig } from './kubeconfig.js';
import { routeTo } from './route.js';

/** A token that ends sooner than this counts as expired. */
export const EXPIRY_MARGIN_MS = 10_000;
const REPLY_MS = 30_000;
const MOST_REDIRECTS = 10;

interface IdToken {
  readonly token: string;
  readonly expiresAt: number;
}

interface Reply {
  readonly status: number;
  readonly body?: Json;
}

interface Form {
  readonly fields: Record<string, string>;
  readonly headers?: OutgoingHttpHeaders;
}

/**
 * The id token of the `oidc` auth provider, refreshed if need be. An issuer may honour a refresh token only once. So
 * the kubeconfig is read again each time, and, as in kubectl, new tokens are stored in it.
 */
export async function oidcToken({ context }: ClusterTarget, entry: UserEntry, host: Host): Promise<IdToken> {
  try {
    return unexpired(readProviderConfig(entry)) ?? (await renew(entry, host));
  } catch (error) {
    throw failure('unauthorized', `cannot refresh the OIDC token of context ${context}: ${messageOf(error)}`, {
      hint: `check the auth-provider of user ${entry.name} in ${entry.file}, or log in again`,
    });
  }
}

function unexpired(config: JsonObject): IdToken | undefined {
  const token = textAt(config, 'id-token') ?? '';
  const expiresAt = expiryOf(token);
  return expiresAt > Date.now() + EXPIRY_MARGIN_MS ? { token, expiresAt } : undefined;
}

function expiryOf(token: string): number {
  const claims = tryParseJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return Number(valueAt(claims, 'exp')) * 1000 || 0;
}

/** No refresh token is spent unless its successor can be stored. The lock has the name of kubectl's, `FILE.lock`. */
async function renew(entry: UserEntry, host: Host): Promise<IdToken> {
  const { default: lockfile } = await import('proper-lockfile');
  let release: () => Promise<void>;
  try {
    accessSync(entry.file, constants.W_OK);
    const retries = { retries: 75, factor: 1, minTimeout: 200 };
    release = await lockfile.lock(entry.file, { realpath: false, retries, onCompromised: () => {} });
  } catch (error) {
    throw new Error(`new tokens could not be stored, which takes ${entry.file}.lock: ${messageOf(error)}`);
  }
  try {
    const config = readProviderConfig(entry);
    const meanwhile = unexpired(config);
    if (meanwhile) return meanwhile;
    const granted = await refresh(config, host);
    const [token, next] = [textAt(granted, 'id_token'), textAt(granted, 'refresh_token')];
    updateProviderConfig(entry, { ...(token && { 'id-token': token }), ...(next && { 'refresh-token': next }) });
    if (!token) throw new Error('the issuer sent no id_token; the login must ask for the scope openid');
    return { token, expiresAt: expiryOf(token) };
  } finally {
    await release().catch(() => {});
  }
}

async function refresh(config: JsonObject, host: Host): Promise<Json | undefined> {
  const required = (key: string): string => {
    const value = textAt(config, key);
    if (!value) throw new Error(`the kubeconfig has no ${key}`);
    return value;
  };
  const [issuer, id] = [required('idp-issuer-url'), required('client-id')];
  const fields = { grant_type: 'refresh_token', refresh_token: required('refresh-token') };
  const secret = textAt(config, 'client-secret') ?? '';
  // kubectl counts this path from the current folder, unlike the kubeconfig's others.
  const file = textAt(config, 'idp-certificate-authority');
  const trust = {
    'certificate-authority': file && resolve(host.cwd, file),
    'certificate-authority-data': textAt(config, 'idp-certificate-authority-data'),
  };

  const discovery = await ask(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, trust, host);
  const endpoint = textAt(discovery.body, 'token_endpoint');
  if (!endpoint) throw new Error(`${issuer} names no token_endpoint (HTTP ${discovery.status})`);
  // Issuers differ in where they want the client's credentials, and kubectl tries both places in this order.
  const headers = { authorization: `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`)}` };
  const first = await ask(endpoint, trust, host, { fields, headers });
  if (first.status === 200) return first.body;
  const client = { client_id: id, ...(secret && { client_secret: secret }) };
  const second = await ask(endpoint, trust, host, { fields: { ...fields, ...client } });
  if (second.status === 200) return second.body;
  const { status, body } = textAt(second.body, 'error') === 'invalid_client' ? first : second;
  const cause = [textAt(body, 'error') ?? `HTTP ${status}`, textAt(body, 'error_description') ?? []].flat();
  throw new Error(`${issuer} answered ${cause.join(': ')}`);
}

/** A GET, which follows redirects, or the POST of a form. It takes no signal: a reply that is not read loses the login. */
async function ask(url: string, trust: JsonObject, host: Host, form?: Form, redirects = 0): Promise<Reply> {
  const { agent, tls } = await routeTo({ server: url, cluster: trust }, host);
  const method = form ? 'POST' : 'GET';
  const headers = { ...form?.headers, ...(form && { 'content-type': 'application/x-www-form-urlencoded' }) };
  const { origin, pathname, protocol } = new URL(url);
  const traceAs = startTrace({ type: 'request', method, url: origin + pathname });
  const options = { ...tls, agent, method, headers, signal: AbortSignal.timeout(REPLY_MS) };
  let response: IncomingMessage;
  let body: Json | undefined;
  try {
    const outgoing = (protocol === 'https:' ? secureRequest : plainRequest)(url, options);
    [response] = await once(outgoing.end(form && String(new URLSearchParams(form.fields))), 'response');
    body = tryParseJson(await text(response));
  } catch (error) {
    traceAs('no reply');
    throw new Error(`no reply from ${origin}: ${options.signal.aborted ? 'timed out' : messageOf(error)}`);
  } finally {
    agent.destroy();
  }
  const status = response.statusCode ?? 0;
  traceAs(String(status));
  const { location } = response.headers;
  if (form || !location || status < 300 || status >= 400 || redirects >= MOST_REDIRECTS) return { status, body };
  return ask(new URL(location, url).href, trust, host, undefined, redirects + 1);
}
