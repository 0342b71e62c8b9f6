import { readFile } from 'node:fs/promises';
import { type Agent, type OutgoingHttpHeaders, validateHeaderValue } from 'node:http';
import type { RequestOptions } from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { objectAt, textAt, textsAt } from '../base/json.js';
import { failure, KplanError, messageOf } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';
import { runPlugin } from './exec-plugin.js';
import type { ClusterTarget, Connection } from './kubeconfig.js';
import { isLoopback, proxyOf } from './proxy.js';

/** What a request needs in order to reach the server and authenticate. */
export interface Credential {
  readonly agent: Agent;
  readonly tls: Pick<RequestOptions, 'servername' | 'rejectUnauthorized'> & { readonly secureContext: SecureContext };
  readonly headers: OutgoingHttpHeaders;
  readonly expiresAt: number;
  /** The client certificate. Connections are kept for as long as it stays the same. */
  readonly identity: string;
}

/** Token files and OIDC tokens are rotated by other programs. */
const REREAD_MS = 60_000;
const EXPIRY_MARGIN_MS = 10_000;
/** How long a server, or a proxy on the way to it, may take to accept a connection. */
export const CONNECT_MS = 10_000;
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
    const plugin =
      user.exec && !STATIC_CREDENTIALS.some((key) => user[key]) ? await runPlugin(target, host, signal) : undefined;
    const file = textAt(user, 'tokenFile');
    const token = (plugin?.token ?? (file ? await readFile(file, 'utf8') : textAt(user, 'token')))?.trim();
    const options: RequestOptions = { timeout: CONNECT_MS };
    const config = await clientConfig({ ...target, user }, token, host);
    await config.applyToHTTPSOptions(options);
    const [cert, key] = [plugin?.cert ?? options.cert, plugin?.key ?? options.key];
    const basic = options.auth ? { Authorization: `Basic ${Buffer.from(options.auth).toString('base64')}` } : {};
    // client-node's agents close each connection after one request.
    const agent = Object.assign(options.agent as Agent, { keepAlive: true });
    const lifetimeMs = plugin ? plugin.expiresAt - Date.now() : REREAD_MS;
    const headers = {
      ...basic,
      ...(options.headers as OutgoingHttpHeaders),
      ...impersonationHeaders(target, connection),
    };
    for (const [name, value] of Object.entries(headers)) validateHeaderValue(name, String(value));
    return {
      agent,
      tls: {
        secureContext: createSecureContext({ ca: options.ca, cert, key }),
        ...(options.servername ? { servername: options.servername } : {}),
        rejectUnauthorized: options.rejectUnauthorized ?? true,
      },
      headers,
      expiresAt: Date.now() + Math.max(lifetimeMs - EXPIRY_MARGIN_MS, lifetimeMs / 2, 1000),
      identity: String(cert ?? ''),
    };
  } catch (error) {
    if (error instanceof KplanError) throw error;
    throw failure('bad-kubeconfig', `cannot use the credentials of context ${target.context}: ${messageOf(error)}`);
  }
}

async function clientConfig(target: ClusterTarget, token: string | undefined, { env }: Host): Promise<KubeConfig> {
  // Unbundled, client-node takes a second to load, which a user of the library pays only on connecting.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const { server, cluster, user } = target;
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: 'cluster',
      server,
      caData: textAt(cluster, 'certificate-authority-data'),
      caFile: textAt(cluster, 'certificate-authority'),
      tlsServerName: textAt(cluster, 'tls-server-name'),
      // client-node refuses plain HTTP, as `kubectl proxy` serves it, unless this is set.
      skipTLSVerify: cluster['insecure-skip-tls-verify'] === true || server.startsWith('http:'),
      // To Go, `socks5` already means that the proxy resolves the server's name.
      proxyUrl: proxyOf(target, env)?.replace(/^socks5:/, 'socks5h:'),
    },
    {
      name: 'user',
      token,
      certData: textAt(user, 'client-certificate-data'),
      certFile: textAt(user, 'client-certificate'),
      keyData: textAt(user, 'client-key-data'),
      keyFile: textAt(user, 'client-key'),
      username: textAt(user, 'username'),
      password: textAt(user, 'password'),
      authProvider: user['auth-provider'],
    },
  );
  return config;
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
