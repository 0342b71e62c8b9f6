import { definedKinds } from '../../ecosystems/index.js';
import { formatKind, parseId } from '../../model/id.js';
import type { Link } from '../../model/plan.js';
import { type Decision, type Planning, stepId } from '../decision.js';
import { add, type Links, linkFor, required } from './links.js';

export interface Linked {
  readonly planning: Planning;
  readonly decisions: readonly Decision[];
  readonly unhealthy: ReadonlySet<string>;
  readonly links: Links;
  /** By resource: its steps, in the order of their phases. */
  readonly byResource: ReadonlyMap<string, readonly Decision[]>;
}

/** The barriers at which other stacks wait for this one, and the steps that come before each. */
const MILESTONES = {
  'stack applied': ({ phase }: Decision): boolean => phase !== 'delete',
  'stack pruned': ({ phase }: Decision): boolean => phase !== 'post-apply',
  'stack destroyed': (): boolean => true,
} as const;

/** Adds the links between one stack and the others of its run. */
export function linkToOthers(own: Linked, all: ReadonlyMap<string, Linked>): void {
  if (own.planning.operation === 'apply') linkApply(own, all);
  else linkDestroy(own, all);
}

function linkApply(own: Linked, all: ReadonlyMap<string, Linked>): void {
  const { edges, dependsOn, uses } = own.planning.standing;
  for (const edge of edges) {
    const other = all.get(edge.prerequisiteStack);
    const prerequisite = other?.byResource.get(edge.prerequisite)?.[0];
    if (!other || !prerequisite) continue;
    follow(own, own.byResource.get(edge.dependent), other, linkFor(edge, stepId(prerequisite), other.unhealthy));
  }
  for (const other of named(dependsOn, all)) {
    follow(own, own.decisions, other, milestone(other, 'stack applied', 'stack', 'dependsOn'));
  }
  // What a stack prunes may be in use until the stacks that need it have been updated and pruned.
  for (const other of named(uses, all)) {
    const deletes = other.decisions.filter(({ action }) => action === 'delete');
    if (deletes.length > 0) follow(other, deletes, own, milestone(own, 'stack pruned', 'phase', 'its users'));
  }
  // An object is forgotten only once its heir has it, so that it is never in no record.
  for (const decision of own.decisions) {
    const heir = all.get(decision.heir ?? '');
    const step = heir?.byResource.get(decision.resource)?.[0];
    if (heir && step) follow(own, [decision], heir, { ...required(stepId(step), 'phase', 'its heir'), gate: 'exists' });
  }
}

function linkDestroy(own: Linked, all: ReadonlyMap<string, Linked>): void {
  const { standing, cluster, stack } = own.planning;
  for (const edge of standing.edges) {
    const other = all.get(edge.prerequisiteStack);
    for (const dependent of other ? (own.byResource.get(edge.dependent) ?? []) : []) {
      const link = required(stepId(dependent), edge.rule, 'which needs it');
      follow(other as Linked, other?.byResource.get(edge.prerequisite), own, link);
    }
  }
  for (const other of named(standing.dependsOn, all)) {
    follow(other, other.decisions, own, milestone(own, 'stack destroyed', 'stack', 'dependsOn'));
  }
  // Another stack's Namespace or CRD goes after this one if its record or its destroy hooks are in it.
  const hooks = own.decisions.filter(({ action }) => action === 'run').map(({ resource }) => parseId(resource));
  const needed = new Set([
    `Namespace/${stack.namespace}`,
    ...hooks.flatMap((ref) => [`Namespace/${ref.namespace}`, formatKind(ref)]),
  ]);
  const isHost = ({ resource, live = {} }: Decision): boolean =>
    [resource, ...definedKinds(live).map(formatKind)].some((key) => needed.has(key));
  for (const other of all.values()) {
    const hosts =
      other !== own && other.planning.cluster.server === cluster.server ? other.decisions.filter(isHost) : [];
    if (hosts.length > 0) follow(other, hosts, own, milestone(own, 'stack destroyed', 'stack', 'which is in it'));
  }
}

function named(names: readonly string[], all: ReadonlyMap<string, Linked>): Linked[] {
  return names.flatMap((name) => all.get(name) ?? []);
}

/** Makes steps of one stack wait on a link into another. */
function follow(dependent: Linked, steps: readonly Decision[] | undefined, prerequisite: Linked, link: Link): void {
  for (const step of steps ?? []) {
    if (step.phase !== 'on-failure')
      add(dependent.links, stepId(step), { ...link, stack: prerequisite.planning.stack.name });
  }
}

/** A link to a stack's milestone, which is added on first use. The Namespace of its record goes later still. */
function milestone(stack: Linked, name: keyof typeof MILESTONES, rule: Link['rule'], reason: string): Link {
  const home = `delete:Namespace/${stack.planning.stack.namespace}`;
  const counts = (step: Decision): boolean =>
    step.phase !== 'on-failure' && stepId(step) !== home && MILESTONES[name](step);
  if (!stack.links.has(name)) {
    stack.links.set(
      name,
      stack.decisions.filter(counts).map((step) => required(stepId(step), 'phase', name)),
    );
  }
  return required(name, rule, reason);
}
