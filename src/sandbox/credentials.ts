import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { stringify } from 'yaml';
import { issue, type KeyPair, makeAuthority } from './certificates.js';
import { type Layout, USERS, writePrivate } from './layout.js';

/** Each account's user name and group. Nothing binds a role to `deployer` or `viewer`. */
export const ACCOUNTS = {
  admin: { name: 'admin', group: 'system:masters' },
  deployer: { name: 'deployer', group: 'sandbox:users' },
  viewer: { name: 'viewer', group: 'sandbox:users' },
  controllers: { name: 'system:kube-controller-manager', group: 'system:masters' },
  node: { name: 'sandbox:node', group: 'system:masters' },
} as const;
type Account = keyof typeof ACCOUNTS;

export interface Credentials {
  readonly authority: string;
  readonly serving: KeyPair;
  readonly tokens: Readonly<Record<Account, string>>;
}

const CONTEXT = 'kplan-sandbox';

/** Makes fresh keys and tokens, and writes those that the control plane reads from files. */
export async function createCredentials(layout: Layout): Promise<Credentials> {
  const authority = await makeAuthority();
  const serving = await issue(authority, 'kplan sandbox', ['127.0.0.1', 'localhost', 'kubernetes.default.svc']);
  const accounts = Object.keys(ACCOUNTS) as Account[];
  const tokens = Object.fromEntries(accounts.map((account) => [account, randomBytes(24).toString('hex')]));
  const rows = accounts.map((account) => [tokens[account], ACCOUNTS[account].name, account, ACCOUNTS[account].group]);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const files = {
    'ca.crt': authority.cert,
    'ca.key': authority.key,
    'serving.crt': serving.cert,
    'serving.key': serving.key,
    'service-accounts.key': privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
    'tokens.csv': rows.map((row) => `${row.join(',')}\n`).join(''),
  };
  for (const [name, text] of Object.entries(files)) writePrivate(layout.runFile(name), text);
  return { authority: authority.cert, serving, tokens: tokens as Credentials['tokens'] };
}

export function writeKubeconfigs(layout: Layout, server: string, { authority, tokens }: Credentials): void {
  const cluster = { server, 'certificate-authority-data': Buffer.from(authority).toString('base64') };
  const kubeconfig = (user: Account): string =>
    stringify(
      {
        apiVersion: 'v1',
        kind: 'Config',
        'current-context': CONTEXT,
        clusters: [{ name: CONTEXT, cluster }],
        contexts: [{ name: CONTEXT, context: { cluster: CONTEXT, user } }],
        users: [{ name: user, user: { token: tokens[user] } }],
      },
      { lineWidth: 0 },
    );
  for (const user of USERS) writePrivate(layout.kubeconfig(user), kubeconfig(user));
  writePrivate(layout.runFile('controllers.kubeconfig'), kubeconfig('controllers'));
}
