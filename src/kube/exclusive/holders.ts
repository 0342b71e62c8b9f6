import type { JsonObject } from '../../base/json.js';
import type { ClusterReader, Collection } from '../../model/cluster.js';
import { formatId, refOf } from '../../model/id.js';
import { unlessForbidden } from '../api-error.js';
import { addressOf } from '../objects.js';
import { exclusiveValues, holds } from './values.js';

/** The objects of a kind in the whole cluster or, for a user who may not list those, in one namespace. */
export async function possibleHolders(
  cluster: ClusterReader,
  { apiVersion, kind, namespace }: Collection,
): Promise<JsonObject[]> {
  const all = await unlessForbidden(cluster.list({ apiVersion, kind }), undefined);
  return all ?? (namespace ? unlessForbidden(cluster.list({ apiVersion, kind, namespace }), []) : []);
}

/** Another object for whose sake the server would refuse `manifest`. A dry run does not see a cluster IP that is taken. */
export async function otherHolder(
  cluster: ClusterReader,
  manifest: JsonObject,
): Promise<{ holder: string; value: string } | undefined> {
  const values = exclusiveValues(manifest).filter(({ refusedBy }) => refusedBy === 'server');
  for (const object of values.length > 0 ? await possibleHolders(cluster, addressOf(manifest)) : []) {
    const holder = formatId(refOf(object));
    const value = values.find((wanted) => holds(object, wanted));
    if (value && holder !== formatId(refOf(manifest))) return { holder, value: value.name };
  }
  return undefined;
}
