import { edgesBy } from '../../graph/edge.js';
import { releaseOfHook } from '../annotations/hooks.js';
import { groupBy } from '../base/collections.js';
import { isKind } from '../kube/kinds.js';
import type { Resource } from '../model/resource.js';
import type { Catalog } from './catalog.js';
import type { ProposedEdge } from './edge.js';

const PHASES = ['pre-apply', 'sync', 'post-apply'] as const;
/** Helm installs a chart's `crds/` before its first hook. */
const ORDER = ['crds', ...PHASES] as const;

interface Position {
  readonly phase: (typeof ORDER)[number];
  readonly wave: number;
}

/** The resources of one wave of one phase. */
export interface Stage extends Position {
  readonly members: readonly Resource[];
}

/** Stages that follow each other: those of the stack or, around its Helm hooks, those of one release. */
export interface Sequence {
  readonly release?: string;
  readonly stages: readonly Stage[];
}

/** The earliest phase of an apply in which the object is written. Hooks for destroy or failure have none. */
export function phaseOf({ directives: { hook } }: Resource): (typeof PHASES)[number] | undefined {
  return hook ? PHASES.find((phase) => hook.triggers.some((trigger) => trigger.phase === phase)) : 'sync';
}

/** The resource whose annotations give this one its place. The hooks that need a twin get the ordinary object. */
export function placedAs(resource: Resource): Resource {
  const { hookTwin } = resource;
  return hookTwin && phaseOf(hookTwin) === 'pre-apply' ? hookTwin : resource;
}

function compare(a: Position, b: Position): number {
  return ORDER.indexOf(a.phase) - ORDER.indexOf(b.phase) || a.wave - b.wave;
}

/** Whether the annotations put one object in a later phase or wave than another. */
export function comesLater(resource: Resource, other: Resource): boolean {
  const [a, b] = [positionOf(resource), positionOf(other)];
  const isApart = resource.release !== other.release && [resource, other].some(followsRelease);
  return !isApart && a !== undefined && b !== undefined && compare(a, b) > 0;
}

export function followsRelease(resource: Resource): boolean {
  return releaseOfHook(placedAs(resource)) !== undefined;
}

function positionOf(resource: Resource): Position | undefined {
  const placed = placedAs(resource);
  const phase = phaseOf(placed);
  return phase && { phase, wave: placed.directives.wave };
}

/** Recognises the edges that no order can satisfy, because their prerequisite is in a later stage. */
export function waveCheck(sequences: readonly Sequence[]): (edge: ProposedEdge) => boolean {
  const places = sequences.flatMap(({ release, stages }) =>
    stages.flatMap(({ members }, index) => members.map(({ id }) => ({ id, release, index }))),
  );
  const byId = groupBy(places, ({ id }) => id);
  return ({ dependent, prerequisite }) =>
    (byId.get(dependent) ?? []).some((own) =>
      byId.get(prerequisite)?.some(({ release, index }) => release === own.release && index > own.index),
    );
}

export function isNamespaceOrCrdEdge({ rule }: ProposedEdge): boolean {
  return rule === 'namespace' || rule === 'crd';
}

/**
 * The stack's sequence, and then one for each release that has Helm hooks; none if nothing has a wave or hook. All keep
 * to one order of positions, so together they form no loop.
 */
export function sequencesOf(catalog: Catalog, edges: readonly ProposedEdge[]): Sequence[] {
  const { resources } = catalog;
  if (!resources.map(placedAs).some(({ directives }) => directives.hook || directives.wave !== 0)) return [];
  const positions = positionsOf(catalog, edges);
  const ofStack = (resource: Resource): Position | undefined => {
    const position = positions.get(resource.id);
    return followsRelease(resource) || position?.phase === 'crds' ? undefined : position;
  };
  // Its waves, and the hooks of other tools, are the stack's concern.
  const ofRelease = (resource: Resource): Position | undefined => {
    const position = positions.get(resource.id);
    if (!position || followsRelease(resource)) return position;
    if (resource.directives.hook) return undefined;
    return position.phase === 'sync' ? { phase: 'sync', wave: 0 } : position;
  };
  const releases = [...groupBy(resources, ({ release }) => release)].filter(([, own]) => own.some(followsRelease));
  return [
    { stages: stagesOf(resources, ofStack) },
    ...releases.map(([release, own]) => ({ release, stages: stagesOf(own, ofRelease) })),
  ];
}

function stagesOf(resources: readonly Resource[], place: (resource: Resource) => Position | undefined): Stage[] {
  const placed = resources.flatMap((resource) => {
    const position = place(resource);
    return position ? { ...position, resource } : [];
  });
  return [...groupBy(placed, ({ phase, wave }) => `${phase} ${wave}`).values()]
    .map((group) => ({ phase: group[0].phase, wave: group[0].wave, members: group.map(({ resource }) => resource) }))
    .sort(compare);
}

/** By id. A Namespace or CRD moves up to its earliest user. */
function positionsOf({ resources }: Catalog, edges: readonly ProposedEdge[]): Map<string, Position> {
  const early = resources.filter((resource) => followsRelease(resource) && positionOf(resource)?.phase === 'pre-apply');
  const withEarlyHooks = new Set(early.map(({ release }) => release));
  const isFirst = ({ fromCrds, release, ref, directives }: Resource): boolean =>
    fromCrds === true &&
    withEarlyHooks.has(release) &&
    isKind(ref, 'CustomResourceDefinition.apiextensions.k8s.io') &&
    directives.wave === 0 &&
    directives.dependsOn.length === 0;
  const positions = new Map<string, Position>();
  for (const resource of resources) {
    const position = isFirst(resource) ? ({ phase: 'crds', wave: 0 } as const) : positionOf(resource);
    if (position) positions.set(resource.id, position);
  }

  const needs = edgesBy(edges.filter(isNamespaceOrCrdEdge), 'dependent');
  const pending = [...needs.keys()];
  for (const user of pending) {
    const position = positions.get(user);
    for (const { prerequisite } of needs.get(user) ?? []) {
      const current = positions.get(prerequisite);
      if (!position || !current || compare(current, position) <= 0) continue;
      positions.set(prerequisite, position);
      pending.push(prerequisite);
    }
  }
  return positions;
}
