import { loopingEdges } from '../../graph/components.js';
import { breakCycles } from '../../graph/cycles.js';
import { compareEdges } from '../../graph/edge.js';
import { reachable } from '../../graph/reach.js';
import { type Dependency, RULES } from '../model/dependency.js';
import { WEBHOOK_CONFIGURATIONS } from './admission.js';
import type { Link } from './edge.js';

/** From 1, so that even a loop of required edges, which is reported as an error, leaves an acyclic graph. */
function applyRank({ rule, tentative }: Link): number {
  return 1 + (tentative ? RULES.length : RULES.indexOf(rule));
}

/**
 * The order of an apply: an acyclic choice among `links`, and the preferred edges that had to go, `overruled` among
 * them. It is `cyclic` if a required one had to go too.
 */
export function applyOrder(
  links: readonly Link[],
  overruled: readonly Link[],
): { edges: Dependency[]; dropped: Dependency[]; cyclic: boolean } {
  const mutualCalls = new Set(loopingEdges(links.filter(({ rule }) => rule === 'service')).flat());
  const { kept, dropped } = breakCycles(
    links.filter((edge) => !mutualCalls.has(edge)),
    applyRank,
  );
  const edges = onePerPair(kept, applyRank);
  const lost = [...overruled, ...mutualCalls, ...dropped].filter(({ strength }) => strength === 'preferred');
  const standing = new Set(lost.length > 0 ? edges.map(pairOf) : []);
  return {
    edges,
    dropped: onePerPair(lost, applyRank).filter((edge) => !standing.has(pairOf(edge))),
    cyclic: dropped.some(({ strength }) => strength === 'required'),
  };
}

const REGISTRATIONS = [...WEBHOOK_CONFIGURATIONS, 'APIService.apiregistration.k8s.io'];

function keepsAlive({ rule, tentative }: Link): boolean {
  return (rule === 'operator' || rule === 'provider') && !tentative;
}

function givesRights({ rule, prerequisite }: Link): boolean {
  return (rule === 'reference' || rule === 'permissions') && /^(ServiceAccount|\w+\.rbac\.[^/]+)\//.test(prerequisite);
}

/**
 * What wins a loop at teardown, from the strongest. A delete that hangs is worse than one out of turn, so whatever
 * lets deletes finish comes before the order that was declared for the apply. `controllers` includes their RBAC.
 */
const TEARDOWN_PRECEDENCE: readonly ((edge: Link, controllers: ReadonlySet<string>) => boolean)[] = [
  ({ rule }) => rule === 'namespace' || rule === 'crd',
  ({ rule, teardownOnly }) => rule === 'webhook' && teardownOnly === true,
  ({ rule, teardownOnly }) => rule === 'depends-on' && teardownOnly === true,
  // A claim cannot go while a pod mounts it.
  ({ rule, prerequisite }) => rule === 'reference' && prerequisite.startsWith('PersistentVolumeClaim/'),
  (edge, controllers) => keepsAlive(edge) || (controllers.has(edge.dependent) && givesRights(edge)),
  // The declared order gives way at the controller or the registration, and so holds for everything else.
  ({ strength, dependent, prerequisite }, controllers) =>
    strength === 'required' &&
    !controllers.has(dependent) &&
    !REGISTRATIONS.some((kind) => prerequisite.startsWith(`${kind}/`)),
  ({ strength }) => strength === 'required',
];

/** The order of deletes. A link that was dropped from the apply comes back only if it has precedence. */
export function teardownOrder(links: readonly Link[], dropped: readonly Dependency[]): Dependency[] {
  const servers = links.filter(keepsAlive).map(({ prerequisite }) => prerequisite);
  const controllers = reachable(servers, links.filter(givesRights), 'prerequisites');
  const lost = new Set(dropped.map(pairOf));
  const ranks = new Map<Link, number>();
  for (const edge of links) {
    const place = TEARDOWN_PRECEDENCE.findIndex((applies) => applies(edge, controllers));
    if (place >= 0) ranks.set(edge, place + 1);
    else if (lost.size === 0 || !lost.has(pairOf(edge))) ranks.set(edge, TEARDOWN_PRECEDENCE.length + applyRank(edge));
  }
  const rank = (edge: Link): number => ranks.get(edge) ?? 0;
  return onePerPair(breakCycles([...ranks.keys()], rank).kept, rank);
}

function pairOf({ dependent, prerequisite }: Dependency): string {
  return `${dependent}\n${prerequisite}`;
}

/** The strongest link of each pair, sorted. It takes the stricter gate of another only if that is as binding. */
function onePerPair(links: readonly Link[], rank: (edge: Link) => number): Dependency[] {
  const edges: Dependency[] = [];
  for (const next of links.toSorted((a, b) => compareEdges(a, b) || rank(a) - rank(b))) {
    const last = edges.at(-1);
    if (!last || compareEdges(last, next) !== 0) {
      const { dependent, prerequisite, rule, reason, strength, gate, source, locate } = next;
      edges.push({ dependent, prerequisite, rule, reason, strength, gate, source, locate });
    } else if (next.gate === 'ready' && next.strength === last.strength) {
      edges[edges.length - 1] = { ...last, gate: 'ready' };
    }
  }
  return edges;
}
