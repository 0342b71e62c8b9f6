import type { Seen } from './evidence.js';

const PROTECTING = {
  'kplan.dev/keep': 'true',
  'helm.sh/resource-policy': 'keep',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  'kustomize.toolkit.fluxcd.io/ssa': 'Ignore',
  'kustomize.toolkit.fluxcd.io/reconcile': 'disabled',
  'argocd.argoproj.io/hook': 'Skip',
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
};

const OTHER_OWNERS = ['meta.helm.sh/release-name', 'kustomize.toolkit.fluxcd.io/name', 'kapp.k14s.io/app'];

export const isKept = ({ marks }: Seen) => Object.entries(PROTECTING).some(([key, value]) => marks[key] === value);

export const stackOf = ({ marks }: Seen): string | undefined => marks['kplan.dev/stack']?.split('/')[1];

const found = ({ id, marks }: Seen, keys: readonly string[]) =>
  keys.filter((key) => key in marks).map((key) => `${id} ${key}=${marks[key]}`);

/** One text for each time that another tool took the object. */
export const takeovers = (object: Seen) => found(object, OTHER_OWNERS);

/** The same for a restore, which labels what it makes as Velero does. */
export const restores = (object: Seen) => found(object, ['velero.io/restore-name']);
