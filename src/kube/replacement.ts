import { randomBytes } from 'node:crypto';
import { type JsonObject, parseJson, stringifyJson, withValue } from '../base/json.js';
import type { ClusterReader } from '../model/cluster.js';
import { ApiError, faultOf } from './api-error.js';
import { addressOf, createBy } from './objects.js';

/**
 * Shows that the server would accept `body` as a new object, by a dry run under another name, since its own is
 * still taken. Resolves to that object if the server gave one, and throws its refusal.
 */
export async function proveReplacement(cluster: ClusterReader, body: JsonObject): Promise<JsonObject | undefined> {
  const { name } = addressOf(body);
  const probe = `${name.slice(0, Math.max(1, name.length - 6))}${randomBytes(3).toString('hex')}`;
  const restore = (text: string): string => text.replaceAll(probe, () => name);
  try {
    const { object } = await createBy((write) => cluster.dryRun(write), withValue(body, ['metadata', 'name'], probe));
    return parseJson(restore(stringifyJson(object))) as JsonObject;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // The old object still holds its address, its node ports and its share of the quota, which is checked last.
    const taken = error.causes.length > 0 && error.causes.every(({ message }) => /already allocated/.test(message));
    if (taken || faultOf(error) === 'quota') return undefined;
    throw new ApiError(error.status, restore(error.message), error);
  }
}
