import pMap from 'p-map';
import type { JsonObject } from '../../base/json.js';
import { faultOf, isAnswer, isPassing } from '../../kube/api-error.js';
import { dependentsAmong } from '../../kube/containment.js';
import { preferredKinds, served } from '../../kube/discovery.js';
import { builtinKind, isKind } from '../../kube/kinds.js';
import { uidOf } from '../../kube/objects.js';
import { POD_SPEC_KINDS } from '../../kube/pod-spec.js';
import type { ClusterReader, ServedKind } from '../../model/cluster.js';
import { formatKind, parseKind } from '../../model/id.js';
import { usersAmong } from './users.js';

/** What a namespace, or the whole cluster, holds. Claims are whole, and all else is metadata alone. */
export interface Inventory {
  readonly objects: readonly JsonObject[];
  readonly byUid: ReadonlyMap<string | undefined, JsonObject>;
  /** By the UID of each owner. */
  readonly dependents: ReadonlyMap<string, readonly JsonObject[]>;
  /** Kinds that could not be listed, so that nothing is known of them. */
  readonly unreadable: readonly string[];
}

/** A read that began after `since`. */
type Read<Key, Value> = (key: Key, since: number) => Promise<Value>;

/** The lists that judging deletes takes. Kubernetes has no index of dependents, so every kind is listed. */
export interface Survey {
  readonly cluster: ClusterReader;
  /** With no namespace, of the whole cluster. */
  readonly inventory: Read<string | undefined, Inventory>;
  /** By the id of each object in a namespace, the pods and workloads that name it. */
  readonly users: Read<string, ReadonlyMap<string, readonly JsonObject[]>>;
}

/** Records of what happened, and leader elections: nobody's data. */
const EPHEMERAL = ['Event', 'Event.events.k8s.io', 'Lease.coordination.k8s.io'];

/** Callers share a read for `maxAgeMs` after it has ended. */
export function surveyOf(cluster: ClusterReader, maxAgeMs: number = Infinity): Survey {
  // Asking again would cost each time what the server's retries cost once.
  const refused = new Set<string>();
  const list = async (
    kind: ServedKind,
    namespace: string | undefined,
    metadataOnly: boolean,
  ): Promise<JsonObject[] | undefined> => {
    const key = `${formatKind(kind)} ${namespace}`;
    if (refused.has(key)) return undefined;
    try {
      return await cluster.list({ ...kind, namespace, metadataOnly });
    } catch (error) {
      if (!isAnswer(error)) throw error;
      if (faultOf(error) === 'kind not served') return [];
      // One broken extension must not stop every delete. A server that fails to list pods or claims has to.
      if (builtinKind(kind) && isPassing(faultOf(error))) throw error;
      refused.add(key);
      return undefined;
    }
  };

  const inventory = async (namespace: string | undefined): Promise<Inventory> => {
    const kinds = preferredKinds(await cluster.discover({ refresh: true })).filter(
      (kind) =>
        (kind.namespaced || !namespace) && kind.verbs.includes('delete') && !EPHEMERAL.includes(formatKind(kind)),
    );
    const lists = await pMap(kinds, (kind) => list(kind, namespace, !isKind(kind, 'PersistentVolumeClaim')), {
      concurrency: 8,
    });
    const objects = lists.flatMap((found) => found ?? []);
    return {
      objects,
      byUid: new Map(objects.map((object) => [uidOf(object), object])),
      dependents: dependentsAmong(objects),
      unreadable: kinds
        .filter((_, index) => !lists[index])
        .map(formatKind)
        .sort(),
    };
  };
  const users = async (namespace: string): Promise<Map<string, JsonObject[]>> => {
    const discovery = await cluster.discover();
    const kinds = [...POD_SPEC_KINDS, 'ServiceAccount'].flatMap((kind) => served(discovery, parseKind(kind)) ?? []);
    const lists = await pMap(kinds, (kind) => list(kind, namespace, false));
    return usersAmong(lists.flatMap((found) => found ?? []));
  };
  return { cluster, inventory: shared(inventory, maxAgeMs), users: shared(users, maxAgeMs) };
}

/** One read of a key goes on at a time, and the callers that it is too old for share the next. */
export function shared<Key, Value>(read: (key: Key) => Promise<Value>, maxAgeMs: number): Read<Key, Value> {
  const latest = new Map<Key, { times: { began: number; ended: number }; result: Promise<Value> }>();
  return (key, since) => {
    const last = latest.get(key);
    if (last && last.times.began > since && Date.now() - last.times.ended < maxAgeMs) return last.result;
    const times = { began: Infinity, ended: Infinity };
    const result = Promise.allSettled([last?.result]).then(async () => {
      times.began = Date.now();
      const value = await read(key).catch((error: unknown) => {
        times.began = -Infinity;
        throw error;
      });
      times.ended = Date.now();
      return value;
    });
    latest.set(key, { times, result });
    return result;
  };
}
