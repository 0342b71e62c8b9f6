import { reachable } from '../../../graph/reach.js';
import type { GraphNode } from '../../model/dependency.js';
import { parseId } from '../../model/id.js';
import type { Entry } from '../../model/record.js';
import type { Resource } from '../../model/resource.js';
import { phasesOf } from '../decide/hooks.js';
import type { Planning } from '../decision.js';

/** The part of the input and of the record that a plan covers. */
export interface Selection {
  readonly resources: readonly Resource[];
  readonly outside: readonly GraphNode[];
  /** Entries whose objects are to go. */
  readonly leftovers: readonly Entry[];
}

export function select(planning: Planning): Selection {
  return planning.operation === 'apply' ? forApply(planning) : forDestroy(planning);
}

function forApply({ resources, graph, record, byId, options: { targets, prune } }: Planning): Selection {
  const chosen = targets && reachable(targets, graph.edges, 'prerequisites');
  const covered = ({ id }: { id: string }): boolean => chosen?.has(id) ?? true;
  return {
    resources: resources.filter(covered),
    outside: graph.nodes.filter((node) => node.type === 'outside' && covered(node)),
    leftovers: prune === false ? [] : record.entries.filter((entry) => !byId.has(entry.id) && covered(entry)),
  };
}

/** A destroy desires nothing, and has use only for the input's destroy hooks. */
function forDestroy({ resources, record, options: { targets, hooks } }: Planning): Selection {
  if (!targets) {
    return {
      resources: resources.filter((one) => hooks !== false && phasesOf(one, 'destroy').length > 0),
      outside: [],
      leftovers: record.entries,
    };
  }
  const edges = [
    ...record.edges.map(([dependent, prerequisite]) => ({ dependent, prerequisite })),
    ...record.entries.map(({ id }) => ({ dependent: id, prerequisite: `Namespace/${parseId(id).namespace}` })),
  ];
  const chosen = reachable(targets, edges, 'dependents');
  return { resources: [], outside: [], leftovers: record.entries.filter(({ id }) => chosen.has(id)) };
}
