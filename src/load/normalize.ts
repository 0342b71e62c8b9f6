import { isObject, type Json, type JsonObject, objectAt } from '../model/json.js';

/** What `kubectl get -o yaml` adds to the metadata that was applied. */
const SERVER_METADATA = new Set([
  'uid',
  'resourceVersion',
  'managedFields',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'generation',
  'selfLink',
]);
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** A copy fit to be applied in `namespace`, or in none. Aliases share nodes, so the original is never changed. */
export function normalize(manifest: JsonObject, namespace: string | undefined, keepStatus: boolean): JsonObject {
  const fields = Object.entries(objectAt(manifest, 'metadata')).flatMap(
    ([key, value]): [string, Json | undefined][] => {
      if (key === 'namespace' || SERVER_METADATA.has(key)) return [];
      if (key !== 'labels' && key !== 'annotations') return [[key, value]];
      // kubectl reads a label or annotation with no value as an empty string.
      const entries = Object.entries(isObject(value) ? value : {}).filter(([name]) => name !== LAST_APPLIED);
      return entries.length > 0 ? [[key, Object.fromEntries(entries.map(([name, text]) => [name, text ?? '']))]] : [];
    },
  );
  if (namespace !== undefined) fields.push(['namespace', namespace]);
  const metadata = Object.fromEntries(fields);
  if (keepStatus || manifest.status === undefined) return { ...manifest, metadata };
  const { status: _, ...rest } = manifest;
  return { ...rest, metadata };
}
