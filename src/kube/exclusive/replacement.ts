import { randomBytes } from 'node:crypto';
import { type JsonObject, parseJson, stringifyJson, withValue } from '../../base/json.js';
import type { ClusterReader } from '../../model/cluster.js';
import { ApiError, faultOf, isPassing } from '../api-error.js';
import { addressOf, createBy } from '../objects.js';
import { exclusiveValues, isCollision, withoutValues } from './values.js';

/**
 * Shows that the server would accept `body` as a new object once the original is gone. The first dry run is under
 * another name, since only that gives the new object. Resolves to that object if there is one, and throws a refusal.
 */
export async function proveReplacement(cluster: ClusterReader, body: JsonObject): Promise<JsonObject | undefined> {
  const address = addressOf(body);
  const { name } = address;
  const probe = `${name.slice(0, Math.max(1, name.length - 6))}${randomBytes(3).toString('hex')}`;
  const restore = (text: string): string => text.replaceAll(probe, () => name);
  try {
    const { object } = await createBy((write) => cluster.dryRun(write), withValue(body, ['metadata', 'name'], probe));
    return parseJson(restore(stringifyJson(object))) as JsonObject;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // The original still has its share of the quota, which is checked last.
    if (faultOf(error) === 'quota') return undefined;
    // A 500 is about the fields' names and types, or about the server.
    if (isPassing(faultOf(error)) || (error.status >= 500 && !isCollision(body, error)))
      throw new ApiError(error.status, restore(error.message), error);
  }
  // The other name may have been at fault, or something that only one object can hold.
  let refusal = await refusalOfCreate(cluster, body);
  if (refusal && isCollision(body, refusal))
    refusal = await refusalOfCreate(cluster, withoutValues(body, exclusiveValues(await cluster.get(address))));
  if (refusal) throw refusal;
  return undefined;
}

/** The server finds that a name is taken only after validation and admission have passed. */
async function refusalOfCreate(cluster: ClusterReader, manifest: JsonObject): Promise<ApiError | undefined> {
  try {
    await cluster.dryRun({ verb: 'create', manifest });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return faultOf(error) === 'conflict' || faultOf(error) === 'quota' ? undefined : error;
  }
}
