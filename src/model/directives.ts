import type { Gate } from './dependency.js';
import type { Source } from './diagnostic.js';

export type HookPhase = 'pre-apply' | 'post-apply' | 'pre-destroy' | 'post-destroy' | 'on-failure';
/** Helm's reasons for an apply. `install` lasts until the stack's first success. */
export type HelmAction = 'install' | 'upgrade' | 'rollback';

export interface HookTrigger {
  /** `sync` is Argo CD's hook among the ordinary objects, in its wave. */
  readonly phase: HookPhase | 'sync';
  /** Absent when the hook runs on every occasion. */
  readonly occasion?: HelmAction;
}

export interface Hook {
  readonly triggers: readonly HookTrigger[];
  /** Helm's hooks run one at a time, by weight and then name. */
  readonly serial: boolean;
  /** When the hook's object is deleted. Never empty: `before-creation` is the default. */
  readonly cleanUp: readonly ('before-creation' | 'succeeded' | 'failed')[];
}

/** Another object that an annotation names. */
export interface Mention {
  /** An id as a person typed it, perhaps a short form. Other tools' spellings are converted to an id. */
  readonly target: string;
  readonly gate: Gate;
  /** The key that said so, for reasons. */
  readonly annotation: string;
  readonly source: Source;
}

/** kapp's `upsert|delete before|after upserting|deleting GROUP`. */
export interface GroupRule {
  readonly action: 'upsert' | 'delete';
  readonly order: 'before' | 'after';
  readonly groupAction: 'upserting' | 'deleting';
  readonly group: string;
  readonly source: Source;
}

/** What an object's annotations ask for, whichever tool they were written for. */
export interface Directives {
  readonly dependsOn: readonly Mention[];
  readonly notDependsOn: readonly Mention[];
  readonly groups: readonly string[];
  readonly groupRules: readonly GroupRule[];
  readonly wave: number;
  readonly hook?: Hook;
  readonly provides: readonly ('network' | 'load-balancer')[];
  /** The annotation that forbids each kind of delete, if one does. */
  readonly keep: { readonly prune?: string; readonly destroy?: string };
  /** `await` is waited for and never owned; `skip` is not applied at all. */
  readonly mode: 'apply' | 'create-only' | 'await' | 'skip';
  /** The key that made the mode `skip`. */
  readonly skippedBy?: string;
  /** The key that, on a live object, forbids every write to it. */
  readonly frozenBy?: string;
  /** Consent to replace the object when an immutable field changes. */
  readonly replace: boolean;
  readonly run: 'once' | 'on-change' | 'always';
  readonly wait: boolean;
  /** The kind may be unknown to the cluster until something in the run registers it. */
  readonly kindComesLater: boolean;
  readonly restartOnChange: boolean;
  /** Field paths as the plan prints them, such as `spec.template.spec.containers[web].image`. */
  readonly ignoreFields: readonly string[];
  /** CEL expressions over the live object. */
  readonly readyWhen?: string;
  readonly failedWhen?: string;
}

/** The directives of an object with no annotations. */
export const NO_DIRECTIVES: Directives = {
  dependsOn: [],
  notDependsOn: [],
  groups: [],
  groupRules: [],
  wave: 0,
  provides: [],
  keep: {},
  mode: 'apply',
  replace: false,
  run: 'on-change',
  wait: true,
  kindComesLater: false,
  restartOnChange: false,
  ignoreFields: [],
};
