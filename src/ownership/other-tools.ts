import { type JsonObject, textAt } from '../base/json.js';

export const HELM_RELEASE = 'Helm release';

/** A `managed-by: Helm` label is no mark: `helm template` writes it too. */
const OWNER_MARKS: readonly { key: string; owner: string; name?: (value: string) => string | undefined }[] = [
  { key: 'meta.helm.sh/release-name', owner: HELM_RELEASE },
  { key: 'argocd.argoproj.io/tracking-id', owner: 'Argo CD application', name: (value) => value.split(':')[0] },
  { key: 'kustomize.toolkit.fluxcd.io/name', owner: 'Flux Kustomization' },
  { key: 'kapp.k14s.io/app', owner: 'kapp app' },
  { key: 'config.k8s.io/owning-inventory', owner: 'kpt inventory' },
];

/** The other tool that has marked a live object as its own, such as `Helm release podinfo`. */
export function foreignOwner(live: JsonObject): string | undefined {
  for (const { key, owner, name } of OWNER_MARKS) {
    const value = textAt(live, 'metadata', 'annotations', key) || textAt(live, 'metadata', 'labels', key);
    if (value) return `${owner} ${name?.(value) ?? value}`;
  }
  return undefined;
}
