import type { Hook, HookTrigger } from '../model/directives.js';
import type { Resource } from '../model/resource.js';
import { leaveAlone } from './lifecycle.js';
import { type AnnotationReader, chooseEach, itemsOf, merge } from './reading.js';

/** `skip` leaves the object alone, `test` is a hook that kplan never runs, and the graph makes `ordinary` needless. */
type Meaning = HookTrigger | 'skip' | 'test' | 'ordinary';

/** The annotations that list a hook's phases, and those that only tune it. */
export const HOOK_ANNOTATIONS = ['helm.sh/hook', 'argocd.argoproj.io/hook', 'kplan.dev/hook'];
export const HOOK_OPTIONS = [
  'helm.sh/hook-weight',
  'helm.sh/hook-delete-policy',
  'argocd.argoproj.io/hook-delete-policy',
];
/** Marks a Pod as a server although it is never restarted. */
export const IGNORE_RESTART_POLICY = 'argocd.argoproj.io/ignore-restart-policy';

export const OWN_HOOKS: Readonly<Record<string, Meaning>> = {
  'pre-apply': { phase: 'pre-apply' },
  'post-apply': { phase: 'post-apply' },
  'pre-destroy': { phase: 'pre-destroy' },
  'post-destroy': { phase: 'post-destroy' },
  'on-failure': { phase: 'on-failure' },
};

export const ARGO_HOOKS: Readonly<Record<string, Meaning>> = {
  PreSync: { phase: 'pre-apply' },
  Sync: { phase: 'sync' },
  PostSync: { phase: 'post-apply' },
  SyncFail: { phase: 'on-failure' },
  PreDelete: { phase: 'pre-destroy' },
  PostDelete: { phase: 'post-destroy' },
  Skip: 'skip',
};

export const HELM_HOOKS: Readonly<Record<string, Meaning>> = {
  'pre-install': { phase: 'pre-apply', occasion: 'install' },
  'pre-upgrade': { phase: 'pre-apply', occasion: 'upgrade' },
  'pre-rollback': { phase: 'pre-apply', occasion: 'rollback' },
  'pre-delete': { phase: 'pre-destroy' },
  'post-install': { phase: 'post-apply', occasion: 'install' },
  'post-upgrade': { phase: 'post-apply', occasion: 'upgrade' },
  'post-rollback': { phase: 'post-apply', occasion: 'rollback' },
  'post-delete': { phase: 'post-destroy' },
  test: 'test',
  'test-success': 'test',
  'test-failure': 'test',
  'crd-install': 'ordinary',
};

interface HookReading {
  readonly serial?: boolean;
  /** Keys that are read in this one's place. */
  readonly yieldsTo?: readonly string[];
  /** Helm skips an object if any of its hooks is unknown. Argo CD runs it in the phases that it knows, if any. */
  readonly skipsIfUnknown?: 'any' | 'all';
}

/** Reads a list of hooks. */
export function hooks(
  meanings: Readonly<Record<string, Meaning>>,
  { serial = false, yieldsTo = [], skipsIfUnknown }: HookReading = {},
): AnnotationReader {
  return (annotation) => {
    if (yieldsTo.some(annotation.has)) return;
    const known = chooseEach(annotation, meanings);
    const hasUnknown = known.length < itemsOf(annotation.value).length;
    const skips = hasUnknown && (skipsIfUnknown === 'any' || (skipsIfUnknown === 'all' && known.length === 0));
    const chosen = new Set<Meaning>(skips ? ['skip'] : known);
    const triggers = [...chosen].filter((meaning) => typeof meaning === 'object');
    if (triggers.length > 0) annotation.draft.hook = { triggers, serial, cleanUp: ['before-creation'] };
    else if (chosen.has('skip')) leaveAlone(annotation);
    // No guard: the pod that `helm test` leaves behind must not keep its Namespace for ever.
    else if (chosen.has('test')) merge(annotation.draft, { mode: 'skip', skippedBy: annotation.key });
  };
}

/**
 * Reads a list of delete policies. A value with none that is known still replaces the default if it matches
 * `dropsDefault`. Helm drops its default for any word; Argo CD never does, but one like `Never` must not cost the object.
 */
export function cleanUp(
  meanings: Readonly<Record<string, Hook['cleanUp'][number]>>,
  dropsDefault: RegExp,
): AnnotationReader {
  return (annotation) => {
    const { draft, value } = annotation;
    const known = chooseEach(annotation, meanings);
    if (known.length === 0 && !dropsDefault.test(value)) return;
    draft.cleanUp = [...new Set([...(draft.cleanUp ?? []), ...known])];
  };
}

/** For a Helm hook of a chart: the release within which it is ordered. Any other hook spans its stack. */
export function releaseOfHook(resource: Resource | undefined): string | undefined {
  return resource?.directives.hook?.serial ? resource.release : undefined;
}

/** Helm lets the next hook start once this one is written, unless it is of one of these kinds. */
export function blocksNextHook({ kind }: { readonly kind: string }): boolean {
  return kind === 'Job' || kind === 'Pod' || kind === 'CustomResourceDefinition';
}

/** Among hooks of one weight and name, Helm takes these kinds in this order, and then the others. */
const KIND_ORDER = [
  'PriorityClass',
  'NetworkPolicy',
  'ResourceQuota',
  'LimitRange',
  'ServiceAccount',
  'Secret',
  'ConfigMap',
  'StorageClass',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'ClusterRole',
  'ClusterRoleBinding',
  'Role',
  'RoleBinding',
  'Service',
  'DaemonSet',
  'Pod',
  'Deployment',
  'StatefulSet',
  'Job',
];

export function hookKindRank({ kind }: { readonly kind: string }): number {
  return KIND_ORDER.includes(kind) ? KIND_ORDER.indexOf(kind) : KIND_ORDER.length;
}
