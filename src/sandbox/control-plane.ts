import { spawnSync } from 'node:child_process';
import { ACCOUNTS } from './credentials.js';
import { type Layout, writePrivate } from './layout.js';

// Sockets are named relative to the `run` folder, where every program starts: their paths may be only about 100
// bytes long. etcd has no authentication, so it listens where only the owner can reach; it wants a socket's name to
// look like host:port.
export const TUNNEL_SOCKET = 'tunnel.sock';
export const ETCD_SOCKET = 'etcd:2379';
const ETCD_PEER_SOCKET = 'etcd:2380';

function flags(values: Readonly<Record<string, string | number | boolean>>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}

export function etcdArguments(etcd: string): string[] {
  // Some releases know this flag without listing it in their help.
  const canSkipSync = spawnSync(etcd, ['--unsafe-no-fsync', '--version'], { timeout: 10_000 }).status === 0;
  return flags({
    'data-dir': 'etcd',
    'listen-client-urls': `unix://${ETCD_SOCKET}`,
    'advertise-client-urls': `unix://${ETCD_SOCKET}`,
    'listen-peer-urls': `unix://${ETCD_PEER_SOCKET}`,
    'initial-advertise-peer-urls': `unix://${ETCD_PEER_SOCKET}`,
    'initial-cluster': `default=unix://${ETCD_PEER_SOCKET}`,
    'quota-backend-bytes': 8 * 2 ** 30,
    'snapshot-count': 10_000,
    ...(canSkipSync && { 'unsafe-no-fsync': true }),
  });
}

/** Writes the configuration files that `apiServerArguments` names. */
export function writeApiServerFiles(layout: Layout): void {
  writePrivate(layout.runFile('audit-policy.json'), {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    rules: [
      { level: 'None', users: [ACCOUNTS.controllers.name, ACCOUNTS.node.name, 'system:apiserver'] },
      { level: 'Metadata' },
    ],
  });
  const connection = { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName: TUNNEL_SOCKET } } };
  writePrivate(layout.runFile('egress.json'), {
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: ['cluster', 'controlplane'].map((name) => ({ name, connection })),
  });
}

export function apiServerArguments(layout: Layout, port: number): string[] {
  return flags({
    'etcd-servers': `unix://${ETCD_SOCKET}`,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    'service-cluster-ip-range': '127.96.0.0/16',
    'authorization-mode': 'RBAC',
    'allow-privileged': true,
    'kubelet-preferred-address-types': 'InternalIP',
    'egress-selector-config-file': 'egress.json',
    'token-auth-file': 'tokens.csv',
    'client-ca-file': 'ca.crt',
    'tls-cert-file': 'serving.crt',
    'tls-private-key-file': 'serving.key',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': 'service-accounts.key',
    'service-account-signing-key-file': 'service-accounts.key',
    'audit-policy-file': 'audit-policy.json',
    'audit-log-path': layout.auditLog,
    // In megabytes. Readers keep an offset into the log, so it should never be rotated.
    'audit-log-maxsize': 100_000,
  });
}

export function controllerManagerArguments(): string[] {
  return flags({
    kubeconfig: 'controllers.kubeconfig',
    'secure-port': 0,
    'leader-elect': false,
    'kube-api-qps': 500,
    'kube-api-burst': 1000,
    // The simulated node sends no heartbeat, and these two would evict its pods for that.
    controllers: '*,-node-lifecycle-controller,-pod-garbage-collector-controller',
    'service-account-private-key-file': 'service-accounts.key',
    'root-ca-file': 'ca.crt',
    // It creates this folder, by default under /usr.
    'flex-volume-plugin-dir': 'volume-plugins',
  });
}
