import pMap from 'p-map';
import { groupBy } from '../../base/collections.js';
import { numberAt } from '../../base/json.js';
import { faultOf } from '../../kube/api-error.js';
import { served } from '../../kube/discovery.js';
import { addressOf } from '../../kube/objects.js';
import { problem, warning } from '../../model/diagnostic.js';
import { formatKind, parseId } from '../../model/id.js';
import type { Decision } from '../decision.js';
import type { NamespaceState } from '../observe/namespaces.js';
import type { Planning } from '../planning.js';

/** Warns of references to objects that are nowhere. It is no error, since they may be made at run time. */
export async function warnOfLooseReferences(
  decisions: ReadonlyMap<string, Decision>,
  namespaces: ReadonlyMap<string, NamespaceState>,
  { cluster, graph, comingKinds, report }: Planning,
): Promise<void> {
  const discovery = await cluster.discover();
  const relevant = graph.looseReferences.filter(({ dependent }) => decisions.has(dependent));
  const isPruned = (target: string): boolean => decisions.get(target)?.action === 'delete';
  const isMissing = async (target: string): Promise<boolean> => {
    const ref = parseId(target);
    const kind = served(discovery, ref);
    if (!kind) return comingKinds.has(formatKind(ref));
    if (isPruned(target) || namespaces.get(ref.namespace ?? '') === 'absent') return true;
    const address = addressOf({ apiVersion: kind.apiVersion, kind: kind.kind, metadata: { ...ref } });
    return !(await cluster.get(address).catch((error: unknown) => faultOf(error) ?? Promise.reject(error)));
  };
  const groups = [...groupBy(relevant, ({ target }) => target)];
  const missing = await pMap(groups, ([target]) => isMissing(target), { concurrency: 16 });
  for (const [target, [{ dependent, reason, source }]] of groups.filter((_, index) => missing[index])) {
    const state = isPruned(target) ? 'is deleted by this plan' : 'is neither in the input nor in the cluster';
    const message = `needs ${target} (${reason}), which ${state}`;
    const hint = 'add it, unless something makes it at run time';
    report(warning('missing-reference', message, { resource: dependent, source, hint }));
  }
}

/** A claim cannot go while a pod mounts it. Deleted all the same, it would take its data when that pod next restarts. */
export function reportMountedClaims(decisions: ReadonlyMap<string, Decision>, { edges, byId, report }: Planning): void {
  for (const { dependent, prerequisite, rule } of edges.filter((edge) => byId.has(edge.prerequisite))) {
    const [user, claim] = [decisions.get(dependent), decisions.get(prerequisite)];
    if (rule !== 'reference' || claim?.action !== 'replace' || claim.address.kind !== 'PersistentVolumeClaim') continue;
    const running =
      user?.live?.kind === 'Pod' ||
      ['replicas', 'currentNumberScheduled', 'active'].some((count) => numberAt(user?.live, 'status', count));
    if (!running) continue;
    const hint = 'stop its pods in an apply of their own first';
    const message = `must be replaced, but the pods of ${dependent} mount it`;
    report(problem('claim-in-use', message, { resource: prerequisite, source: claim.source, hint }));
  }
}
