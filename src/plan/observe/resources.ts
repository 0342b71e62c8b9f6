import { randomBytes } from 'node:crypto';
import { type JsonObject, textAt } from '../../base/json.js';
import { faultOf } from '../../kube/api-error.js';
import { served, servedAs } from '../../kube/discovery.js';
import { addressOf } from '../../kube/objects.js';
import { explainRefusal } from '../../kube/refusal.js';
import type { Address, Discovery } from '../../model/cluster.js';
import { parseId } from '../../model/id.js';
import type { Entry } from '../../model/record.js';
import type { Resource } from '../../model/resource.js';
import type { Planning } from '../planning.js';
import type { NamespaceState } from './namespaces.js';
import type { Observation } from './objects.js';
import { type Observed, observe } from './objects.js';

/** A resource, and what the cluster holds in its place. */
export interface LiveResource {
  readonly resource: Resource;
  /** Where the live object is or, if there is none, where a new one would go. */
  readonly address: Address;
  /** For `generateName`: the name that a new object would get. */
  readonly newName?: string;
  readonly live?: JsonObject;
  /** What is still missing, so that the server cannot be asked about it yet. */
  readonly unreachable?: 'kind' | 'namespace' | 'rights';
}

/** Where the objects of an entry may be: in its own version if that is still served, else in the preferred one. */
export function addressesOf(entry: Entry, discovery: Discovery): Address[] {
  const ref = parseId(entry.id);
  const kind = servedAs(discovery, { apiVersion: entry.apiVersion, kind: ref.kind }) ?? served(discovery, ref);
  if (!kind) return [];
  return (entry.names ?? [ref.name]).map((name) => ({
    apiVersion: kind.apiVersion,
    kind: ref.kind,
    namespace: ref.namespace,
    name,
  }));
}

/** What was found of an entry's object, under whichever of its names. */
export function observationOf(entry: Entry, observed: Observed, discovery: Discovery): Observation {
  return (
    addressesOf(entry, discovery)
      .map(observed)
      .find(({ live, error }) => live ?? error) ?? {}
  );
}

/** Reads, in one pass, the objects of these resources and of these entries that are no longer wanted. */
export async function observeResources(
  resources: readonly Resource[],
  leftovers: readonly Entry[],
  namespaces: ReadonlyMap<string, NamespaceState>,
  planning: Planning,
): Promise<{ found: LiveResource[]; observed: Observed }> {
  const { cluster, entries, marks, report, redact } = planning;
  const discovery = await cluster.discover();
  const reachable = (address: Address): boolean => !address.namespace || namespaces.get(address.namespace) !== 'absent';
  const candidates = (resource: Resource): Address[] => {
    const stated = addressOf(resource.manifest);
    const names = stated.name ? [stated.name] : (entries.get(resource.id)?.names ?? []);
    // While a new version is still to come with this plan, the object is there under the old one.
    const apiVersion = (servedAs(discovery, stated) ?? served(discovery, resource.ref))?.apiVersion;
    return apiVersion ? names.map((name) => ({ ...stated, apiVersion, name })).filter(reachable) : [];
  };
  const wanted = resources.map((resource) => ({ resource, places: candidates(resource) }));
  const old = leftovers.flatMap((entry) => addressesOf(entry, discovery)).filter(reachable);
  const observed = await observe(cluster, [...wanted.flatMap(({ places }) => places), ...old], marks.label);

  const found = wanted.flatMap(({ resource, places }): LiveResource | [] => {
    const stated = addressOf(resource.manifest);
    const newName = stated.name ? undefined : generatedName(resource.manifest);
    const { live, error } = places.map(observed).find((seen) => seen.live ?? seen.error) ?? {};
    const result = {
      resource,
      newName,
      live,
      address: { ...stated, name: live ? addressOf(live).name : (newName ?? stated.name) },
    };
    if (error && (faultOf(error) !== 'forbidden' || entries.get(resource.id)?.uid)) {
      for (const diagnostic of explainRefusal(error, resource.id, resource, redact)) report(diagnostic);
      return [];
    }
    if (!servedAs(discovery, stated)) return { ...result, unreachable: 'kind' };
    if (!reachable(stated)) return { ...result, unreachable: 'namespace' };
    return error ? { ...result, unreachable: 'rights' } : result;
  });
  return { found, observed };
}

/** Chosen here and not by the server, so that the record has the name before the object exists. */
function generatedName(manifest: JsonObject): string {
  return `${textAt(manifest, 'metadata', 'generateName')?.slice(0, 58)}${randomBytes(3).toString('hex').slice(1)}`;
}
