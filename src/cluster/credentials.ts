import { readFile } from 'node:fs/promises';
import { type OutgoingHttpHeaders, validateHeaderValue } from 'node:http';
import { type JsonObject, objectAt, textAt, textsAt } from '../base/json.js';
import { failure, KplanError, messageOf } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';
import { type PluginCredential, runPlugin } from './exec-plugin.js';
import { type ClusterTarget, type Connection, fileOrData } from './kubeconfig.js';
import { EXPIRY_MARGIN_MS, oidcToken } from './oidc.js';
import { isLoopback } from './proxy.js';
import { type Route, routeTo } from './route.js';

/** What a request needs in order to reach the server and authenticate. */
export interface Credential extends Route {
  readonly headers: OutgoingHttpHeaders;
  readonly expiresAt: number;
  /** The client certificate. Connections are kept for as long as it stays the same. */
  readonly identity: string;
}

/** Token and certificate files are rotated by other programs. */
const REREAD_MS = 60_000;
/** kubectl runs no credential plugin for a user who has one of these. */
const STATIC_CREDENTIALS = ['token', 'tokenFile', 'username', 'client-certificate', 'client-certificate-data'];

export async function obtainCredential(
  target: ClusterTarget,
  connection: Connection,
  host: Host,
  signal?: AbortSignal,
): Promise<Credential> {
  try {
    // Like kubectl, send no credential over a network in the clear.
    const user = target.server.startsWith('http:') && !isLoopback(new URL(target.server)) ? {} : target.user;
    const { token, cert, key, expiresAt } =
      user.exec && !STATIC_CREDENTIALS.some((name) => user[name])
        ? await runPlugin(target, host, signal)
        : await fromKubeconfig({ ...target, user }, host);
    const authorization = token ? `Bearer ${token.trim()}` : basicAuthorization(user);
    const headers = {
      ...(authorization && { Authorization: authorization }),
      ...(target.cluster['disable-compression'] === true && { 'accept-encoding': 'identity' }),
      ...impersonationHeaders(target, connection),
    };
    for (const [name, value] of Object.entries(headers)) validateHeaderValue(name, String(value));
    const lifetimeMs = expiresAt - Date.now();
    return {
      ...(await routeTo(target, host, { cert, key })),
      headers,
      expiresAt: Date.now() + Math.max(lifetimeMs - EXPIRY_MARGIN_MS, lifetimeMs / 2, 1000),
      identity: cert ?? '',
    };
  } catch (error) {
    if (error instanceof KplanError) throw error;
    throw failure('bad-kubeconfig', `cannot use the credentials of context ${target.context}: ${messageOf(error)}`);
  }
}

async function fromKubeconfig(target: ClusterTarget, host: Host): Promise<PluginCredential> {
  const { user, oidcUser } = target;
  const file = textAt(user, 'tokenFile');
  const token = file ? await readFile(file, 'utf8') : textAt(user, 'token');
  const expiresAt = Date.now() + REREAD_MS;
  const stated = {
    token,
    cert: fileOrData(user, 'client-certificate'),
    key: fileOrData(user, 'client-key'),
    expiresAt,
  };
  if (token || user.username || !user['auth-provider']) return stated;
  if (!oidcUser) return { ...stated, token: await providerToken(target) };
  const id = await oidcToken(target, oidcUser, host);
  return { ...stated, token: id.token, expiresAt: Math.min(expiresAt, id.expiresAt) };
}

/** The `gcp` and `azure` providers have left kubectl, but client-node still has them. */
async function providerToken({ server, user }: ClusterTarget): Promise<string | undefined> {
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  const authProvider = user['auth-provider'];
  config.loadFromClusterAndUser({ name: 'cluster', server, skipTLSVerify: true }, { name: 'user', authProvider });
  const headers: OutgoingHttpHeaders = {};
  await config.applyToHTTPSOptions({ headers });
  return headers.Authorization?.toString().replace(/^Bearer /, '');
}

function basicAuthorization(user: JsonObject): string | undefined {
  const name = textAt(user, 'username');
  return name && `Basic ${Buffer.from(`${name}:${textAt(user, 'password') ?? ''}`).toString('base64')}`;
}

function impersonationHeaders({ user }: ClusterTarget, { as, asGroups }: Connection): OutgoingHttpHeaders {
  const extras = Object.keys(objectAt(user, 'as-user-extra')).map((name): [string, string[]] => [
    `Impersonate-Extra-${encodeURIComponent(name)}`,
    textsAt(user, 'as-user-extra', name),
  ]);
  const headers: [string, readonly (string | undefined)[]][] = [
    ['Impersonate-User', [as ?? textAt(user, 'as')]],
    ['Impersonate-Uid', [textAt(user, 'as-uid')]],
    ['Impersonate-Group', asGroups?.length ? asGroups : textsAt(user, 'as-groups')],
    ...extras,
  ];
  // Node writes headers in Latin-1, and the server reads them as UTF-8.
  const encoded = (value: string | undefined): string | [] => (value ? Buffer.from(value).toString('latin1') : []);
  return Object.fromEntries(headers.map(([name, values]) => [name, values.flatMap(encoded)]));
}
