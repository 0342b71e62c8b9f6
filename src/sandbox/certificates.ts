import { isIP } from 'node:net';
import { generate } from 'selfsigned';

/** A certificate and its private key, as PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

type Options = NonNullable<Parameters<typeof generate>[1]>;
const DAY_MS = 86_400_000;

async function make(commonName: string, options: Options): Promise<KeyPair> {
  const made = await generate([{ name: 'commonName', value: commonName }], {
    keyType: 'ec',
    curve: 'P-256',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + 365 * DAY_MS),
    ...options,
  });
  return { cert: `${made.cert.trim()}\n`, key: `${made.private.trim()}\n` };
}

export function makeAuthority(): Promise<KeyPair> {
  return make('kplan sandbox authority', {
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true, digitalSignature: true, critical: true },
    ],
  });
}

/** A certificate that serves `hosts` (names or addresses) and, as a client's, authenticates the user `commonName`. */
export function issue(authority: KeyPair, commonName: string, hosts: readonly string[]): Promise<KeyPair> {
  const altNames = hosts.map((host) =>
    isIP(host) ? { type: 7 as const, ip: host } : { type: 2 as const, value: host },
  );
  return make(commonName, {
    ca: authority,
    extensions: [
      { name: 'basicConstraints', cA: false, critical: true },
      { name: 'keyUsage', digitalSignature: true, critical: true },
      { name: 'extKeyUsage', serverAuth: true, clientAuth: true },
      { name: 'subjectAltName', altNames },
    ],
  });
}
