import { readFile } from 'node:fs/promises';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { failure, KplanError, messageOf } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';
import { objectAt, textAt, textsAt } from '../model/json.js';
import { runPlugin } from './exec-plugin.js';
import type { Target } from './kubeconfig.js';
import { proxyFromEnvironment } from './proxy.js';

export interface Impersonation {
  readonly as?: string;
  readonly asGroups?: readonly string[];
}

/** What a request needs in order to reach the server and be believed. */
export interface Credential {
  readonly agent: Agent;
  readonly tls: Pick<RequestOptions, 'servername' | 'rejectUnauthorized'> & { readonly secureContext: SecureContext };
  readonly headers: OutgoingHttpHeaders;
  readonly expiresAt: number;
  /** The client certificate. Connections are kept for as long as it stays the same. */
  readonly identity: string;
}

/** Token files and OIDC tokens are rotated behind our back. */
const REREAD_MS = 60_000;
const EXPIRY_MARGIN_MS = 10_000;

export async function obtainCredential(target: Target, who: Impersonation, host: Host): Promise<Credential> {
  try {
    const plugin = target.user.exec ? await runPlugin(target, host) : undefined;
    const tokenFile = textAt(target.user, 'tokenFile');
    const token =
      plugin?.token ?? (tokenFile ? (await readFile(tokenFile, 'utf8')).trim() : textAt(target.user, 'token'));
    const options: RequestOptions = {};
    await clientConfig(target, token, host).applyToHTTPSOptions(options);
    const [cert, key] = [plugin?.cert ?? options.cert, plugin?.key ?? options.key];
    const basic = options.auth ? { Authorization: `Basic ${Buffer.from(options.auth).toString('base64')}` } : {};
    // client-node's agents close each connection after one request.
    const agent = Object.assign(options.agent as Agent, { keepAlive: true });
    const lifeMs = plugin ? plugin.expiresAt - Date.now() : REREAD_MS;
    return {
      agent,
      tls: {
        secureContext: createSecureContext({ ca: options.ca, cert, key }),
        ...(options.servername ? { servername: options.servername } : {}),
        rejectUnauthorized: options.rejectUnauthorized ?? true,
      },
      headers: { ...basic, ...(options.headers as OutgoingHttpHeaders), ...impersonationHeaders(target, who) },
      expiresAt: Date.now() + Math.max(lifeMs - EXPIRY_MARGIN_MS, lifeMs / 2, 1000),
      identity: String(cert ?? ''),
    };
  } catch (error) {
    if (error instanceof KplanError) throw error;
    throw failure('bad-kubeconfig', `cannot use the credentials of context ${target.context}: ${messageOf(error)}`);
  }
}

function clientConfig({ server, cluster, user }: Target, token: string | undefined, { env }: Host): KubeConfig {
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
      proxyUrl: textAt(cluster, 'proxy-url') || proxyFromEnvironment(server, env),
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

function impersonationHeaders({ user }: Target, { as, asGroups }: Impersonation): OutgoingHttpHeaders {
  const extras = Object.keys(objectAt(user, 'as-user-extra')).map((name) => [
    `Impersonate-Extra-${encodeURIComponent(name)}`,
    textsAt(user, 'as-user-extra', name),
  ]);
  const headers = [
    ['Impersonate-User', as ?? textAt(user, 'as')],
    ['Impersonate-Uid', textAt(user, 'as-uid')],
    ['Impersonate-Group', asGroups?.length ? [...asGroups] : textsAt(user, 'as-groups')],
    ...extras,
  ];
  return Object.fromEntries(headers.filter(([, value]) => value?.length));
}
