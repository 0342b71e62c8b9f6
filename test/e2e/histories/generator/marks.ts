import type { Mark } from './history.js';

export const KEEP: readonly Mark[] = [
  ['kplan.dev/keep', 'true'],
  ['helm.sh/resource-policy', 'keep'],
  ['kustomize.toolkit.fluxcd.io/prune', 'disabled'],
  ['argocd.argoproj.io/sync-options', 'Prune=false,Delete=false'],
];

export const LEAVE_ALONE: readonly Mark[] = [
  ['kustomize.toolkit.fluxcd.io/ssa', 'Ignore'],
  ['kustomize.toolkit.fluxcd.io/reconcile', 'disabled'],
  ['argocd.argoproj.io/hook', 'Skip'],
];

/** The keys by which other tools claim an object, and the field manager of each. */
export const OWNERS: Record<string, string> = {
  'meta.helm.sh/release-name': 'helm',
  'kustomize.toolkit.fluxcd.io/name': 'kustomize-controller',
  'kapp.k14s.io/app': 'kapp',
};
