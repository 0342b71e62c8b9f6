import { loopingEdges } from '../../graph/components.js';
import { breakCycles } from '../../graph/cycles.js';
import { compareEdges } from '../../graph/edge.js';
import { type Dependency, RULES } from '../model/dependency.js';
import { WEBHOOK_CONFIGURATIONS } from './admission.js';
import type { Catalog } from './catalog.js';
import type { Link } from './link.js';
import { stagesOf } from './stages.js';

/** From 1, so that even a loop of required edges, which is reported as an error, leaves an acyclic graph. */
function applyRank({ rule, tentative }: Link): number {
  return 1 + (tentative ? RULES.length : RULES.indexOf(rule));
}

/** The order of an apply: an acyclic choice among the links, and the preferred ones that had to go. */
export function applyOrder(catalog: Catalog, links: readonly Link[]): { edges: Dependency[]; dropped: Dependency[] } {
  const stageOf = new Map<string, number>();
  for (const [index, { members }] of stagesOf(catalog, links).entries()) {
    for (const { id } of members) stageOf.set(id, index);
  }
  // Taking these out first keeps one guess against the waves from tying whole waves into a single tangle.
  const againstWaves = links.filter(
    ({ dependent, prerequisite, strength }) =>
      strength === 'preferred' && (stageOf.get(prerequisite) ?? 0) > (stageOf.get(dependent) ?? Infinity),
  );
  const mutualCalls = loopingEdges(links.filter(({ rule }) => rule === 'service')).flat();
  const hopeless = new Set([...againstWaves, ...mutualCalls]);
  const { kept, dropped } = breakCycles(
    links.filter((edge) => !hopeless.has(edge)),
    applyRank,
  );

  const edges = onePerPair(kept, applyRank);
  const lost = [...hopeless, ...dropped].filter(({ strength }) => strength === 'preferred');
  const standing = new Set(lost.length > 0 ? edges.map(pairOf) : []);
  return { edges, dropped: onePerPair(lost, applyRank).filter((edge) => !standing.has(pairOf(edge))) };
}

const REGISTRATIONS = [...WEBHOOK_CONFIGURATIONS, 'APIService.apiregistration.k8s.io'];

/** What wins a loop at teardown, from the strongest. Any other link is weaker, and ranks as it does in an apply. */
const TEARDOWN_PRECEDENCE: readonly ((edge: Link) => boolean)[] = [
  ({ rule }) => rule === 'namespace' || rule === 'crd',
  ({ rule, teardownOnly }) => rule === 'webhook' && teardownOnly === true,
  ({ rule, teardownOnly }) => rule === 'depends-on' && teardownOnly === true,
  // A claim cannot go while a pod mounts it.
  ({ rule, prerequisite }) => rule === 'reference' && prerequisite.startsWith('PersistentVolumeClaim/'),
  // An order that a backend contradicts gives way at its registration, and so holds for everything else.
  ({ strength, prerequisite }) =>
    strength === 'required' && !REGISTRATIONS.some((kind) => prerequisite.startsWith(`${kind}/`)),
  ({ strength }) => strength === 'required',
  ({ rule, tentative }) => (rule === 'operator' || rule === 'provider') && !tentative,
];

/** The order of deletes. Calls that were dropped from the apply stay dropped; every other link competes again. */
export function teardownOrder(links: readonly Link[], dropped: readonly Dependency[]): Dependency[] {
  const lost = new Set(dropped.map(pairOf));
  const rank = (edge: Link): number => {
    const place = TEARDOWN_PRECEDENCE.findIndex((applies) => applies(edge));
    return place < 0 ? TEARDOWN_PRECEDENCE.length + applyRank(edge) : place + 1;
  };
  const candidates = links.filter((edge) => edge.rule !== 'service' || !lost.has(pairOf(edge)));
  return onePerPair(breakCycles(candidates, rank).kept, rank);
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
      const { dependent, prerequisite, rule, reason, strength, gate, source } = next;
      edges.push({ dependent, prerequisite, rule, reason, strength, gate, source });
    } else if (next.gate === 'ready' && next.strength === last.strength) {
      edges[edges.length - 1] = { ...last, gate: 'ready' };
    }
  }
  return edges;
}
