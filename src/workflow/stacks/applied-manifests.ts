import { hashOf, type JsonObject } from '../../base/json.js';
import type { BlobRef } from '../../model/record.js';
import type { PlanSettings } from '../../plan/input.js';
import { readInput } from '../../record/store.js';

/** Looks for an entry's manifest in the revisions, newest first. Each revision is read at most once, when needed. */
export function appliedManifests(): PlanSettings['appliedManifest'] {
  const read = new Map<BlobRef, Promise<Record<string, JsonObject> | undefined>>();
  return async ({ cluster, key, record }, { id, applied }) => {
    for (const input of record.revisions.toReversed().flatMap((revision) => revision.input ?? [])) {
      if (!read.has(input)) read.set(input, readInput(cluster, key, input));
      const manifest = (await read.get(input))?.[id];
      if (manifest && hashOf(record.salt, manifest) === applied) return manifest;
    }
    return undefined;
  };
}
