import { hashOf } from '../base/json.js';
import { definedKinds } from '../ecosystems/index.js';
import type { Redact } from '../kube/secrets.js';
import { redactor, withoutCopies } from '../kube/secrets.js';
import type { Dependency } from '../model/dependency.js';
import type { Diagnostic } from '../model/diagnostic.js';
import { stepKey } from '../model/plan.js';
import type { StackKey } from '../model/record.js';
import type { Resource } from '../model/resource.js';
import type { InferredStack, OtherStack } from '../model/stack.js';
import type { Marks } from '../ownership/marks.js';
import { marksOf } from '../ownership/marks.js';
import type { Handover } from './decide/handover.js';
import { handoverOf } from './decide/handover.js';
import { withoutRepeats } from './decide/list-keys.js';
import type { PlanSettings, ReadOnly } from './input.js';

/** A diagnostic. Those of one stack with the same `group.key` are shown as one, under `group.message`. */
export interface PlanProblem extends Diagnostic {
  readonly group?: { readonly key: string; readonly message: (count: number) => string };
}

/** The stacks of this run on the same cluster. */
export interface Peers {
  /** This stack's own key among them. */
  readonly keys: readonly StackKey[];
  /** What the others desire, by id, with the key of each one's stack. */
  readonly objects: ReadonlyMap<string, { readonly key: StackKey }>;
  /** Whether their record says that one of those is about to be written. */
  readonly changes: (id: string) => boolean;
}

/** One stack, and what every part of the planner derives from it. */
export interface Planning extends ReadOnly<InferredStack>, Handover {
  readonly settings: PlanSettings;
  readonly marks: Marks;
  readonly peers: Peers;
  /** The graph's edges, and those to and from the objects of other stacks. */
  readonly edges: readonly Dependency[];
  /** The objects of any stack of this run on this cluster that bring a kind with them. */
  readonly definers: readonly Resource[];
  readonly byId: ReadonlyMap<string, Resource>;
  readonly redact: Redact;
  readonly report: (problem: PlanProblem) => void;
}

/** Indexes the stacks that share a cluster. `others` are the project's stacks on it that the run does not cover. */
export function prepare(
  stacks: readonly ReadOnly<InferredStack>[],
  others: readonly ReadOnly<OtherStack>[],
  settings: PlanSettings,
  report: (problem: PlanProblem) => void,
): Planning[] {
  const isApply = settings.operation === 'apply';
  const indexed = stacks.map((stack) => {
    const reportHere = (problem: PlanProblem): void => report({ ...problem, stack: stack.key.name });
    const resources = stack.resources.map((resource) =>
      withoutRepeats({ ...resource, manifest: withoutCopies(resource.manifest) }, reportHere),
    );
    const handover = isApply ? handoverOf(stack, stacks, others) : handoverOf(stack, [], []);
    return { ...stack, ...handover, resources, report: reportHere };
  });
  const desired = (isApply ? indexed : []).flatMap((stack) =>
    stack.resources.map((resource) => ({ key: stack.key, stack, resource })),
  );
  const definers = desired
    .map(({ resource }) => resource)
    .filter(({ ref, manifest }) => ref.kind === 'APIService' || definedKinds(manifest).length > 0);
  const crossing = stacks.flatMap(({ crossEdges }) => crossEdges);
  const redact = redactor(indexed.flatMap(({ resources }) => resources.map(({ manifest }) => manifest)));

  return indexed.map((own) => {
    const { name } = own.key;
    const objects = new Map(desired.filter(({ stack }) => stack !== own).map((object) => [object.resource.id, object]));
    const changes = (id: string): boolean => {
      const { stack, resource } = objects.get(id) ?? {};
      return stack !== undefined && stack.entries.get(id)?.applied !== hashOf(stack.record.salt, resource?.manifest);
    };
    const shared = crossing.filter((edge) => edge.dependentStack === name || edge.prerequisiteStack === name);
    return {
      ...own,
      settings,
      definers,
      redact,
      peers: { keys: stacks.map(({ key }) => key), objects, changes },
      edges: [...own.graph.edges, ...shared],
      marks: marksOf(own.key),
      byId: new Map(own.resources.map((resource) => [resource.id, resource])),
    };
  });
}

/** Whether an earlier attempt at this same input has carried out the step. */
export function hasSucceeded({ key, settings }: Planning, step: string): boolean {
  return settings.retry?.succeeded.has(stepKey(key.name, step)) === true;
}
