import { hashOf } from '../../base/json.js';
import type { BlobRef } from '../../model/blob.js';
import type { PlanSettings } from '../../plan/input.js';
import { readInput } from '../../record/store.js';

/** Looks for an entry's manifest in the revisions, newest first. Each revision is read at most once, when needed. */
export function appliedManifests(): PlanSettings['appliedManifest'] {
  const read = new Map<BlobRef, ReturnType<typeof readInput>>();
  return async ({ cluster, key, record }, { id, applied }) => {
    for (const input of record.revisions.toReversed().flatMap((revision) => revision.input ?? [])) {
      if (!read.has(input)) read.set(input, readInput(cluster, key, input));
      const manifest = (await read.get(input))?.manifests[id];
      if (manifest && hashOf(record.salt, manifest) === applied) return manifest;
    }
    return undefined;
  };
}
