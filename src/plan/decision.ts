import type { JsonObject } from '../base/json.js';
import type { Redact } from '../kube/secrets.js';
import type { Address, ClusterReader } from '../model/cluster.js';
import type { CrossEdge, Dependency, Inference } from '../model/dependency.js';
import type { Diagnostic, Source } from '../model/diagnostic.js';
import type { Occasion } from '../model/directives.js';
import type { Health, HealthRule } from '../model/health.js';
import type { Action, Change, Phase } from '../model/plan.js';
import type { Entry, StackKey, StackRecord } from '../model/record.js';
import type { Resource } from '../model/resource.js';
import type { Consent, Task } from '../model/work.js';
import type { Marks } from '../ownership/marks.js';

export interface Choices {
  /** Full ids. The plan is narrowed to them and their prerequisites or, for a destroy, their dependents. */
  readonly targets?: readonly string[];
  readonly adopt?: boolean;
  readonly prune?: boolean;
  readonly wait?: boolean;
  /** False leaves out the hooks of a destroy. */
  readonly hooks?: boolean;
  readonly restartOnChange?: boolean;
  /** By `Kind[.group]`. */
  readonly healthRules?: Readonly<Record<string, HealthRule>>;
  /** Set for a rollback; otherwise the record tells an install from an upgrade. */
  readonly occasion?: Occasion;
}

export interface PlanInput {
  readonly cluster: ClusterReader;
  readonly stack: StackKey;
  readonly operation: 'apply' | 'destroy';
  /** For a destroy, the input last applied: only its hooks matter. */
  readonly resources: readonly Resource[];
  readonly graph: Inference;
  /** The ids of the Namespaces among `resources` that `--create-namespace` added. */
  readonly implicit: ReadonlySet<string>;
  /** A new record if the stack has none, and then no `recordVersion`. */
  readonly record: StackRecord;
  readonly recordVersion?: string;
  readonly assess: (live: JsonObject, rule?: HealthRule) => Health;
  readonly options: Choices;
  readonly standing: Standing;
}

/** A stack's place among the others of its project. */
export interface Standing {
  /** The stacks that come wholly before it in an apply, and after it in a destroy. */
  readonly dependsOn: readonly string[];
  /** The stacks that it needs, or did until now: they prune only after it. */
  readonly uses: readonly string[];
  /** The edges of which its objects are the dependents. For a destroy they are those of the teardown. */
  readonly edges: readonly CrossEdge[];
  /** The objects that the project's stacks outside this run want, with the name of each one's stack. */
  readonly reserved: ReadonlyMap<string, string>;
  /** The ApplySet labels of the stacks whose objects it may take over, unless those are reserved. */
  readonly givers: ReadonlySet<string>;
}

/** The other stacks of this run on the same cluster. */
export interface Neighbours {
  /** Their keys, and this stack's own. */
  readonly stacks: readonly StackKey[];
  /** What they desire, by id. */
  readonly objects: ReadonlyMap<string, { readonly stack: StackKey; readonly resource: Resource }>;
  /** Whether their record says that one of those is about to be written. */
  readonly changes: (id: string) => boolean;
}

/** The input, and what every part of the planner derives from it. */
export interface Planning extends PlanInput {
  readonly marks: Marks;
  readonly neighbours: Neighbours;
  /** The graph's edges, and those to and from the objects of other stacks. */
  readonly edges: readonly Dependency[];
  /** The objects of any stack of this run on this cluster that bring a kind with them. */
  readonly definers: readonly Resource[];
  readonly byId: ReadonlyMap<string, Resource>;
  readonly entries: ReadonlyMap<string, Entry>;
  readonly redact: Redact;
  readonly report: (diagnostic: Diagnostic) => void;
}

/** What is to happen to one object: a step that has no place in the order yet. */
export interface Decision {
  readonly resource: string;
  readonly action: Action;
  readonly phase: Phase;
  readonly source?: Source;
  readonly changes: readonly Change[];
  readonly notes: readonly string[];
  readonly takesAlong?: readonly string[];
  readonly task?: Task;
  readonly address: Address;
  readonly live?: JsonObject;
  /** Paths of the fields that are left to others. */
  readonly leave?: readonly string[];
  /** Its entry in the record before the run's first write. */
  readonly entry?: Entry;
  /** The stack that takes over an object which this one forgets. */
  readonly heir?: string;
  readonly consents?: readonly Consent[];
}

export function stepId({ resource, phase }: Pick<Decision, 'resource' | 'phase'>): string {
  return phase === 'apply' ? resource : `${phase}:${resource}`;
}

export function writes(decision: Decision | undefined): boolean {
  return decision?.task?.type === 'write';
}
