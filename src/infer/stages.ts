import { edgesBy } from '../../graph/edge.js';
import { groupBy } from '../base/collections.js';
import type { Resource } from '../model/resource.js';
import type { Catalog } from './catalog.js';
import type { ProposedEdge } from './edge.js';

const PHASES = ['pre-apply', 'sync', 'post-apply'] as const;

/** The resources of one wave of one phase. */
export interface Stage {
  readonly phase: (typeof PHASES)[number];
  readonly wave: number;
  readonly members: readonly Resource[];
}

type Position = Omit<Stage, 'members'>;

/** The earliest phase of an apply in which the object is written. Hooks for destroy or failure have none. */
export function phaseOf({ directives: { hook } }: Resource): Stage['phase'] | undefined {
  return hook ? PHASES.find((phase) => hook.triggers.some((trigger) => trigger.phase === phase)) : 'sync';
}

function compare(a: Position, b: Position): number {
  return PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || a.wave - b.wave;
}

/** Whether the annotations put one object in a later phase or wave than another. */
export function comesLater(resource: Resource, other: Resource): boolean {
  const [a, b] = [positionOf(resource), positionOf(other)];
  return a !== undefined && b !== undefined && compare(a, b) > 0;
}

function positionOf(resource: Resource): Position | undefined {
  const phase = phaseOf(resource);
  return phase && { phase, wave: resource.directives.wave };
}

/** Recognises the edges that no order can satisfy, because their prerequisite is in a later stage. */
export function waveCheck(stages: readonly Stage[]): (edge: ProposedEdge) => boolean {
  const indexes = new Map(stages.flatMap(({ members }, index) => members.map(({ id }) => [id, index] as const)));
  return ({ dependent, prerequisite }) => (indexes.get(prerequisite) ?? 0) > (indexes.get(dependent) ?? Infinity);
}

export function isNamespaceOrCrdEdge({ rule }: ProposedEdge): boolean {
  return rule === 'namespace' || rule === 'crd';
}

/** The stages in order, or none if nothing has a wave or hook. A Namespace or CRD moves up to its earliest user. */
export function stagesOf(catalog: Catalog, edges: readonly ProposedEdge[]): Stage[] {
  if (!catalog.resources.some(({ directives }) => directives.hook || directives.wave !== 0)) return [];
  const positions = new Map<string, Position>();
  for (const resource of catalog.resources) {
    const position = positionOf(resource);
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

  const groups = groupBy(positions, ([, { phase, wave }]) => `${phase} ${wave}`);
  return [...groups.values()]
    .map((group) => ({ ...group[0][1], members: group.flatMap(([id]) => catalog.byId.get(id) ?? []) }))
    .sort(compare);
}
