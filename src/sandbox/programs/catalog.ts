import { failure } from '../../model/diagnostic.js';

export const SERVERS = ['etcd', 'kube-apiserver', 'kube-controller-manager'] as const;
export const PROGRAMS = [...SERVERS, 'kubectl'] as const;
export type ServerName = (typeof SERVERS)[number];

/** Where each program is. The sandbox itself runs without kubectl. */
export type Programs = Readonly<Record<ServerName, string>> & { readonly kubectl?: string };

/** Installed when no version is asked for and PATH has none. */
export const DEFAULT_VERSION = '1.34.3';

/** `1.34` or `1.34.3`, from what a person typed. It goes into paths, URLs and package names. */
export function parseVersion(typed: string): string {
  const version = /^v?(\d+\.\d+(?:\.\d+)?)$/.exec(typed)?.[1];
  if (version) return version;
  throw failure('sandbox-version', `${JSON.stringify(typed)} is not a Kubernetes version`, {
    hint: `write it like 1.34 or ${DEFAULT_VERSION}`,
  });
}

/** Whether text such as `Kubernetes v1.34.3` names the wanted version, or a patch release of it. */
export function matchesVersion(text: string, wanted: string): boolean {
  return `${/\d+\.\d+\.\d+/.exec(text)?.[0]}.`.startsWith(`${wanted}.`);
}
