import { type JsonObject, objectAt, objectsAt, textAt, textsAt, valueAt, withValue } from '../base/json.js';
import type { Address, Write, Written } from '../model/cluster.js';
import { type Ref, splitApiVersion } from '../model/id.js';
import { applyLimit } from './api-error.js';

export function addressOf(object: JsonObject): Address {
  return {
    apiVersion: textAt(object, 'apiVersion') ?? '',
    kind: textAt(object, 'kind') ?? '',
    namespace: textAt(object, 'metadata', 'namespace') || undefined,
    name: textAt(object, 'metadata', 'name') ?? '',
  };
}

export function refAt({ apiVersion, kind, namespace, name }: Address): Ref {
  return { group: splitApiVersion(apiVersion).group, kind, namespace, name };
}

export function namespaceAddress(name: string): Address {
  return { apiVersion: 'v1', kind: 'Namespace', name };
}

export function uidOf(object: JsonObject | undefined): string | undefined {
  return textAt(object, 'metadata', 'uid');
}

export function versionOf(object: JsonObject | undefined): string | undefined {
  return textAt(object, 'metadata', 'resourceVersion');
}

export function isTerminating(live: JsonObject | undefined): boolean {
  return textAt(live, 'metadata', 'deletionTimestamp') !== undefined;
}

/** Whether labels satisfy a `{matchLabels, matchExpressions}` selector. An empty one matches everything. */
export function matchesSelector(labelSelector: JsonObject, labels: JsonObject): boolean {
  return (
    Object.entries(objectAt(labelSelector, 'matchLabels')).every(([key, value]) => textAt(labels, key) === value) &&
    objectsAt(labelSelector, 'matchExpressions').every((expression) => {
      const value = textAt(labels, textAt(expression, 'key') ?? '');
      const listed = value !== undefined && textsAt(expression, 'values').includes(value);
      const holds = { In: listed, NotIn: !listed, Exists: value !== undefined, DoesNotExist: value === undefined };
      return valueAt(holds, textAt(expression, 'operator') ?? '') === true;
    })
  );
}

/** Creates by an apply, which records what the manifest sets, or plainly if an apply cannot say the manifest. */
export async function createBy(send: (write: Write) => Promise<Written>, manifest: JsonObject): Promise<Written> {
  try {
    return await send({ verb: 'apply', manifest });
  } catch (error) {
    if (applyLimit(error) !== 'body') throw error;
    return send({ verb: 'create', manifest: withValue(manifest, ['metadata', 'resourceVersion'], undefined) });
  }
}
