import { ARGO_HOOKS, cleanUp, HELM_HOOKS, hooks, OWN_HOOKS } from './hooks.js';
import { expression, guard, ignoreFields, syncOptions } from './lifecycle.js';
import { ids, kappGroup, kappRule, kptDependsOn, wave, werfDependency } from './order.js';
import { type AnnotationReader, chooseEach, merge, oneOf } from './reading.js';

function unhonoured(hint: string): AnnotationReader {
  return ({ key, ignore }) => ignore(key, hint);
}

const FACILITIES = { network: 'network', 'load-balancer': 'load-balancer' } as const;
const writtenByKplan: AnnotationReader = () => {};

/**
 * Every key that means something to kplan. A trailing `*` stands for any ending. Keys are read in this order, so
 * where two set the same thing the later wins.
 */
export function spellings(): Readonly<Record<string, AnnotationReader>> {
  const diagnosed = unhonoured('kplan shows the logs and events of a pod that is stuck');
  const neverAdopts = unhonoured('pass --adopt to take over an object that has another owner');
  const restart = unhonoured('kplan.dev/restart-on-change: "true" rolls a workload when its configuration changes');
  return {
    'werf.io/weight': wave,
    'werf.io/deploy-dependency-*': werfDependency,
    'werf.io/deploy-on': unhonoured('use kplan.dev/hook'),
    'werf.io/delete-policy': unhonoured('use helm.sh/hook-delete-policy or kplan.dev/run'),
    'werf.io/fail-mode': unhonoured('use kplan.dev/failed-when'),
    'werf.io/failures-allowed-per-replica': unhonoured('use kplan.dev/failed-when'),
    'werf.io/no-activity-timeout': unhonoured('use --timeout'),
    'werf.io/ownership': unhonoured('kplan.dev/keep: "true" keeps an object from being deleted'),
    'werf.io/replicas-on-creation': unhonoured('kplan leaves replicas to an autoscaler that targets the workload'),
    'werf.io/sensitive*': unhonoured('kplan masks the values of Secrets only'),
    'werf.io/track-termination-mode': unhonoured('use kplan.dev/wait: "false"'),
    'werf.io/log-regex*': diagnosed,
    'werf.io/show-*': diagnosed,
    'werf.io/skip-logs*': diagnosed,

    'helm.sh/hook': hooks(HELM_HOOKS, { serial: true, yieldsTo: ['argocd.argoproj.io/hook', 'kplan.dev/hook'] }),
    'helm.sh/hook-weight': wave,
    'helm.sh/hook-delete-policy': cleanUp({
      'before-hook-creation': 'before-creation',
      'hook-succeeded': 'succeeded',
      'hook-failed': 'failed',
    }),
    'helm.sh/hook-output-log-policy': diagnosed,
    'helm.sh/resource-policy': guard({ keep: true, delete: false, '': false }),

    'argocd.argoproj.io/hook': hooks(ARGO_HOOKS, { yieldsTo: ['kplan.dev/hook'] }),
    'argocd.argoproj.io/sync-wave': wave,
    'argocd.argoproj.io/hook-delete-policy': cleanUp({
      BeforeHookCreation: 'before-creation',
      HookSucceeded: 'succeeded',
      HookFailed: 'failed',
    }),
    'argocd.argoproj.io/sync-options': syncOptions,
    'argocd.argoproj.io/compare-options': unhonoured('kplan.dev/ignore-fields leaves fields out of the plan'),
    'argocd.argoproj.io/ignore-healthcheck': unhonoured('use kplan.dev/wait: "false"'),

    'config.kubernetes.io/depends-on': kptDependsOn,
    'config.kubernetes.io/local-config': ({ value, draft }) => merge(draft, value === 'false' ? {} : { mode: 'skip' }),
    'config.kubernetes.io/apply-time-mutation': ({ reject }) =>
      reject('is not supported, and ignoring it would apply placeholders', 'write the value into the manifest'),
    'cli-utils.sigs.k8s.io/on-remove': guard({ keep: true, delete: false }),
    'client.lifecycle.config.k8s.io/deletion': guard({ detach: true }),
    'client.lifecycle.config.k8s.io/mutation': oneOf({ ignore: { mode: 'create-only' } }),

    'kapp.k14s.io/change-group': kappGroup,
    'kapp.k14s.io/change-group.*': kappGroup,
    'kapp.k14s.io/change-rule': kappRule,
    'kapp.k14s.io/change-rule.*': kappRule,
    'kapp.k14s.io/delete-strategy': guard({ orphan: true, '': false }),
    'kapp.k14s.io/update-strategy': (annotation) => {
      if (annotation.value === 'always-replace')
        annotation.ignore(`${annotation.key}: always-replace`, 'use kplan.dev/replace');
      else oneOf({ skip: { mode: 'create-only' }, 'fallback-on-replace': { replace: true }, '': {} })(annotation);
    },
    'kapp.k14s.io/exists': ({ draft }) => merge(draft, { mode: 'await' }),
    'kapp.k14s.io/disable-wait': ({ draft }) => merge(draft, { wait: false }),
    'kapp.k14s.io/create-strategy': neverAdopts,
    'kapp.k14s.io/noop': unhonoured('config.kubernetes.io/local-config: "true" leaves an object out'),
    'kapp.k14s.io/nonce': unhonoured('kplan.dev/run: always runs a Job on every apply'),
    'kapp.k14s.io/owned-for-deletion': unhonoured('kplan deletes only what it applied'),
    'kapp.k14s.io/renew-duration': unhonoured('kplan writes an object only when it differs'),
    'kapp.k14s.io/versioned*': restart,
    'kapp.k14s.io/num-versions': restart,
    'kapp.k14s.io/deploy-logs*': diagnosed,

    'kustomize.toolkit.fluxcd.io/prune': guard({ disabled: true, enabled: false }),
    'kustomize.toolkit.fluxcd.io/force': oneOf({ enabled: { replace: true }, disabled: {} }),
    'kustomize.toolkit.fluxcd.io/ssa': oneOf({
      IfNotPresent: { mode: 'create-only' },
      Ignore: { mode: 'skip' },
      Merge: {},
      Override: {},
    }),
    'kustomize.toolkit.fluxcd.io/reconcile': ({ key, value, ignore }) => {
      if (value.toLowerCase() === 'disabled')
        ignore(key, 'kustomize.toolkit.fluxcd.io/ssa: Ignore leaves an object out');
    },

    'pulumi.com/skipAwait': oneOf({ true: { wait: false }, ready: { wait: false }, false: {} }),
    'pulumi.com/waitFor': unhonoured('use kplan.dev/ready-when'),
    'pulumi.com/timeoutSeconds': unhonoured('use --timeout'),
    'pulumi.com/patchForce': neverAdopts,

    dependsOn: ids('dependsOn'),
    'kplan.dev/depends-on': ids('dependsOn'),
    'kplan.dev/dependsOn': ids('dependsOn'),
    'kplan.dev/not-depends-on': ids('notDependsOn'),
    'kplan.dev/hook': hooks(OWN_HOOKS),
    'kplan.dev/run': oneOf({ once: { run: 'once' }, 'on-change': { run: 'on-change' }, always: { run: 'always' } }),
    'kplan.dev/keep': guard({ true: true, false: false }),
    'kplan.dev/replace': oneOf({ true: { replace: true }, false: { replace: false } }),
    'kplan.dev/wait': oneOf({ true: { wait: true }, false: { wait: false } }),
    'kplan.dev/restart-on-change': oneOf({ true: { restartOnChange: true }, false: { restartOnChange: false } }),
    'kplan.dev/ignore-fields': ignoreFields,
    'kplan.dev/ready-when': expression('readyWhen'),
    'kplan.dev/failed-when': expression('failedWhen'),
    'kplan.dev/provides': (annotation) => merge(annotation.draft, { provides: chooseEach(annotation, FACILITIES) }),
    // The loader obeys this one, before the directives are read.
    'kplan.dev/variables': oneOf({ true: {}, false: {} }),
    'kplan.dev/stack': writtenByKplan,
    'kplan.dev/config-hash': writtenByKplan,
  };
}
