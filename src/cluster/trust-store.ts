import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import tls from 'node:tls';
import type { Host } from '../model/host.js';

/** Where systems keep their certificates, in the order in which Go looks. Only the first bundle that exists counts. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/**
 * The authorities that kubectl trusts when the kubeconfig names none, and those of NODE_EXTRA_CA_CERTS. What cannot
 * be read is passed over, as in Go. A system that has none, such as a slim image, gets Node's own.
 */
export function systemAuthorities({ cwd, env }: Host): string[] {
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: listed, NODE_EXTRA_CA_CERTS: extra } = env;
  const read = (path: string): string[] =>
    unlessUnreadable(() => readFileSync(resolve(cwd, path), 'latin1').match(CERTIFICATE) ?? []);
  const filesIn = (folder: string): string[] =>
    unlessUnreadable(() => readdirSync(resolve(cwd, folder)).map((name) => join(folder, name)));
  const bundle = (file ? [file] : BUNDLES).map(read).find(({ length }) => length > 0) ?? [];
  const folders = listed ? listed.split(delimiter).filter(Boolean) : FOLDERS;
  const found = [...bundle, ...folders.flatMap(filesIn).flatMap(read)];
  const defaults = file || listed ? [] : [...(found.length > 0 ? [] : tls.rootCertificates), ...nativeStore()];
  return [...new Set([...found, ...defaults, ...(extra ? read(extra) : [])])];
}

/** The macOS keychain or the Windows store, which Node reads from 22.15 on. */
function nativeStore(): string[] {
  return (tls as { getCACertificates?: (type: 'system') => string[] }).getCACertificates?.('system') ?? [];
}

function unlessUnreadable(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
