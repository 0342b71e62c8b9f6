import { BlockList, isIP } from 'node:net';
import { textAt } from '../base/json.js';
import type { Host } from '../model/host.js';
import type { ClusterTarget } from './kubeconfig.js';

/** The kubeconfig's proxy, else the environment's by Go's rules, which kubectl follows: NO_PROXY may hold CIDR ranges. */
export function proxyOf(
  { server, cluster }: Pick<ClusterTarget, 'server' | 'cluster'>,
  env: Host['env'],
): string | undefined {
  const configured = textAt(cluster, 'proxy-url');
  if (configured) return configured;
  const url = new URL(server);
  const secure = url.protocol === 'https:';
  const proxy = secure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  const host = withoutBrackets(url.hostname);
  if (!proxy || isLoopback(url)) return undefined;
  const port = url.port || (secure ? '443' : '80');
  const exceptions = (env.NO_PROXY || env.no_proxy || '').split(',').map((entry) => entry.trim().toLowerCase());
  if (exceptions.some((entry) => entry !== '' && matchesNoProxy(entry, host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127\.\d+\.\d+\.\d+|::1)$/.test(withoutBrackets(hostname));
}

function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}

function matchesNoProxy(entry: string, host: string, port: string): boolean {
  if (entry === '*' || entry === host) return true;
  const [network = '', bits] = entry.split('/');
  if (bits !== undefined) return inRange(host, network, Number(bits));
  const [, name = '', onlyPort] = /^(.*?)(?::(\d+))?$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== port) return false;
  const domain = withoutBrackets(name).replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inRange(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (version === 0 || version !== isIP(host) || !(bits >= 0 && bits <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const range = new BlockList();
  range.addSubnet(network, bits, family);
  return range.check(host, family);
}
