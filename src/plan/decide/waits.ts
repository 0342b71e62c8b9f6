import pMap from 'p-map';
import { edgesBy } from '../../../graph/edge.js';
import { groupBy } from '../../base/collections.js';
import { nearest } from '../../base/nearest.js';
import { definedKinds } from '../../ecosystems/index.js';
import { faultOf, unlessForbidden } from '../../kube/api-error.js';
import { served } from '../../kube/discovery.js';
import { idMatcher } from '../../kube/match-id.js';
import { addressOf } from '../../kube/objects.js';
import type { Address, Discovery, ServedKind } from '../../model/cluster.js';
import type { GraphNode } from '../../model/dependency.js';
import { problem, warning } from '../../model/diagnostic.js';
import { formatId, formatKind, type GroupKind, parseId, refOf } from '../../model/id.js';
import type { Wait } from '../../model/work.js';
import type { Decision, Planning } from '../decision.js';
import type { NamespaceState } from '../observe/namespaces.js';

/** How each node of the graph is waited for; undefined if it is not. */
export function waitsOf({ edges: all, byId, options }: Planning): (id: string) => Wait | undefined {
  const dependents = edgesBy(
    all.filter(({ gate }) => gate === 'ready'),
    'prerequisite',
  );
  return (id) => {
    const resource = byId.get(id);
    const edges = dependents.get(id) ?? [];
    // Even with --no-wait, a kind must be served before it is used, and a hook must end before the next phase.
    const essential = resource?.directives.hook || edges.some(({ rule }) => rule === 'crd');
    if (resource?.directives.wait === false || (options.wait === false && !essential)) return undefined;
    const declared = edges.some(({ rule }) => rule === 'depends-on');
    const rule = options.healthRules?.[formatKind(parseId(id))];
    return { rule, neededBy: declared ? 'declared' : edges.length > 0 ? 'inferred' : 'nobody' };
  };
}

export function awaiting(
  resource: string,
  address: Address,
  wait: Wait | undefined,
  source: Decision['source'],
): Decision {
  const task = { type: 'check', address, wait } as const;
  return { resource, action: 'await', phase: 'apply', source, changes: [], notes: [], address, task };
}

/** A `depends-on` target outside the input must be in the cluster. */
export async function awaitOutside(
  node: GraphNode,
  wait: Wait | undefined,
  planning: Planning,
): Promise<Decision | undefined> {
  const { cluster, byId, report } = planning;
  const ref = parseId(node.id);
  const kinds = kindsCalled(ref, await cluster.discover());
  const addresses = kinds.map((kind) => ({
    ...kind,
    namespace: kind.namespaced ? (ref.namespace ?? cluster.namespace) : undefined,
  }));
  for (const { apiVersion, kind, namespace } of addresses) {
    const address = { apiVersion, kind, namespace, name: ref.name };
    // One that the user may not read yet is left to the run, which says so if that lasts.
    if (await unlessForbidden(cluster.get(address), true)) return awaiting(node.id, address, wait, node.source);
  }
  const inInput = idMatcher(byId.keys())(node.id, ref.namespace);
  const peers = addresses[0] ? await unlessForbidden(cluster.list({ ...addresses[0], metadataOnly: true }), []) : [];
  const guess =
    (inInput.type === 'none' && inInput.nearest) ||
    nearest(
      node.id,
      peers.map((peer) => formatId(refOf(peer))),
    );
  const hint = guess ? `did you mean ${guess}?` : 'create it first, or add it to the input';
  report(
    problem('missing-dependency', `depends on ${node.id}, which is neither in the input nor in the cluster`, {
      source: node.source,
      hint,
    }),
  );
  return undefined;
}

function kindsCalled({ kind, group }: GroupKind, discovery: Discovery): ServedKind[] {
  const exact = served(discovery, { kind, group });
  if (exact) return [exact];
  const typed = kind.toLowerCase();
  return [...discovery.kinds.values()]
    .flatMap((versions) => versions[0] ?? [])
    .filter(
      (one) =>
        (!group || one.group === group) && [one.kind.toLowerCase(), one.plural, ...one.shortNames].includes(typed),
    );
}

/** Warns of references to objects that are nowhere. It is no error, since they may be made at run time. */
export async function warnOfLooseReferences(
  decisions: ReadonlyMap<string, Decision>,
  namespaces: ReadonlyMap<string, NamespaceState>,
  { cluster, graph, definers, report }: Planning,
): Promise<void> {
  const discovery = await cluster.discover();
  const coming = new Set(definers.flatMap(({ manifest }) => definedKinds(manifest)).map(formatKind));
  const relevant = graph.looseReferences.filter(({ dependent }) => decisions.has(dependent));
  const isPruned = (target: string): boolean => decisions.get(target)?.action === 'delete';
  const isMissing = async (target: string): Promise<boolean> => {
    const ref = parseId(target);
    const kind = served(discovery, ref);
    if (!kind) return coming.has(formatKind(ref));
    if (isPruned(target) || namespaces.get(ref.namespace ?? '') === 'absent') return true;
    const address = addressOf({ apiVersion: kind.apiVersion, kind: kind.kind, metadata: { ...ref } });
    return !(await cluster.get(address).catch((error: unknown) => faultOf(error) ?? Promise.reject(error)));
  };
  const groups = [...groupBy(relevant, ({ target }) => target)];
  const missing = await pMap(groups, ([target]) => isMissing(target), { concurrency: 16 });
  for (const [target, [{ dependent, reason, source }]] of groups.filter((_, index) => missing[index])) {
    const fate = isPruned(target) ? 'is deleted by this plan' : 'is neither in the input nor in the cluster';
    const message = `needs ${target} (${reason}), which ${fate}`;
    report(
      warning('missing-reference', message, {
        resource: dependent,
        source,
        hint: 'add it, unless something makes it at run time',
      }),
    );
  }
}
