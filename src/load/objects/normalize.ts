import { type Json, type JsonObject, objectAt } from '../../base/json.js';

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
  const metadata: Record<string, Json | undefined> = { ...objectAt(manifest, 'metadata') };
  for (const key of Object.keys(metadata)) {
    if (SERVER_METADATA.has(key) || (key === 'namespace' && namespace === undefined)) delete metadata[key];
    if (key !== 'labels' && key !== 'annotations') continue;
    const entries = Object.entries(objectAt(metadata, key)).filter(([name]) => name !== LAST_APPLIED);
    // kubectl reads a label or annotation with no value as an empty string.
    if (entries.length > 0) metadata[key] = Object.fromEntries(entries.map(([name, text]) => [name, text ?? '']));
    else delete metadata[key];
  }
  if (namespace !== undefined) metadata.namespace = namespace;
  if (keepStatus || manifest.status === undefined) return { ...manifest, metadata };
  const { status: _, ...rest } = manifest;
  return { ...rest, metadata };
}
