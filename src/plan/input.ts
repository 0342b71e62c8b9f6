import type { JsonObject } from '../base/json.js';
import type { ClusterReader } from '../model/cluster.js';
import type { Health, HealthRule } from '../model/health.js';
import type { Operation } from '../model/plan.js';
import type { ClusterRecords, Entry } from '../model/record.js';
import type { Stack } from '../model/stack.js';

/** A stack as the planner may see it: with only the read half of its cluster. */
export type ReadOnly<S extends Stack> = Omit<S, 'cluster'> & { readonly cluster: ClusterReader };

/** What holds for all the stacks of one plan. */
export interface PlanSettings {
  readonly operation: Operation;
  /** Full ids. The plan is narrowed to them and their prerequisites or, for a destroy, their dependents. */
  readonly targets?: readonly string[];
  readonly adopt?: boolean;
  readonly prune?: boolean;
  readonly wait?: boolean;
  /** False leaves out the hooks of a destroy. */
  readonly hooks?: boolean;
  readonly restartOnChange?: boolean;
  readonly revertEdits?: boolean;
  /** Set when the input is an earlier revision. */
  readonly rollback?: RollbackSettings;
  /** Set by a watcher, which plans one input many times. */
  readonly retry?: RetrySettings;
  /** The manifest that was last applied to an object. Undefined if no revision holds it, as after `--target`. */
  readonly appliedManifest: (
    stack: Pick<ReadOnly<Stack>, 'cluster' | 'key' | 'record'>,
    entry: Entry,
  ) => Promise<JsonObject | undefined>;
  /** The records of all the stacks on a cluster, as they were when this plan first asked. */
  readonly allRecords: (cluster: ClusterReader) => Promise<ClusterRecords>;
  readonly assess: (live: JsonObject, rule?: HealthRule) => Health;
}

export interface RollbackSettings {
  /** The manifests that these Jobs of a stack had in its revisions that succeeded. */
  readonly succeededJobs: (stack: string, ids: readonly string[]) => Promise<readonly JsonObject[]>;
  /** Set when nobody reviews the plan: the only objects that it may delete, by `stepKey`. */
  readonly deletable?: ReadonlySet<string>;
}

/** What earlier attempts at this same input have done, by `stepKey`. */
export interface RetrySettings {
  /** Steps that have succeeded. Those that run on every apply do not run again, since this is not another apply. */
  readonly succeeded: ReadonlySet<string>;
  /** Whether an object was just put back, and so is unhealthy only because it is still starting. */
  readonly isStarting: (key: string) => boolean;
}
