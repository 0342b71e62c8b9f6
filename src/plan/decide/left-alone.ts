// Objects that another tool's mark says to leave as they are. Such an object has not left the input.

import { readDirectives } from '../../annotations/index.js';
import type { JsonObject } from '../../base/json.js';
import { managersOf } from '../../kube/managed-fields.js';
import { addressOf } from '../../kube/objects.js';
import type { Entry } from '../../model/record.js';
import { MANAGER } from '../../ownership/marks.js';
import { disowned, keepGuard } from '../../ownership/owner.js';
import type { Decision } from '../decision.js';
import { observe } from '../observe/objects.js';
import { addressesOf, type LiveResource } from '../observe/resources.js';
import type { Planning } from '../planning.js';
import { decision } from './subject.js';

/** An object that is skipped stays in its stack, so that taking the mark off needs no adoption. */
export function unlessSkipped(removal: Decision, { skipped = [], settings, marks }: Planning): Decision {
  const { action, live = {}, entry = {} } = removal;
  const isOurs = [undefined, 'restored'].includes(disowned(live, entry, marks)?.cause);
  const isKept = action === 'delete' && isOurs && keepGuard(live, entry, 'apply') !== undefined;
  const resource =
    isKept &&
    settings.operation === 'apply' &&
    skipped.find(({ id, isSkipped }) => id === removal.resource && !isSkipped);
  return resource ? leftAlone({ ...removal, resource }, resource.directives.skippedBy, removal.entry) : removal;
}

/** The skipped objects that exist and have no decision yet. They matter only to a delete that would take them along. */
export async function otherSkipped(decided: readonly Decision[], planning: Planning): Promise<Decision[]> {
  const { cluster, peers, byId, entries, marks } = planning;
  if (!decided.some(({ action }) => action === 'delete' || action === 'replace')) return [];
  const known = new Set([...byId.keys(), ...decided.map(({ resource }) => resource)]);
  const discovery = await cluster.discover();
  const outside = [...peers.skipped.values()]
    .filter(({ id, directives }) => !known.has(id) && (directives.keep.prune || entries.has(id)))
    .map((resource) => ({
      resource,
      places: addressesOf({ id: resource.id, apiVersion: String(resource.manifest.apiVersion) }, discovery),
    }));
  const observed = await observe(
    cluster,
    outside.flatMap(({ places }) => places),
    marks.label,
  );
  return outside.flatMap(({ resource, places }) => {
    const { live } = observed(...places);
    if (!live) return [];
    return leftAlone(
      { resource, live, address: addressOf(live) },
      resource.directives.skippedBy,
      entries.get(resource.id),
    );
  });
}

/** The decision for a resource whose live object forbids writes. It is not adopted either. */
export function decideFrozen(found: LiveResource, { entries }: Planning): Decision | undefined {
  const { resource, live } = found;
  const key = live && readDirectives(live, () => resource.source).directives.frozenBy;
  if (!key || isOnlyOurs(live, key)) return undefined;
  const entry = entries.get(resource.id);
  const { keep } = resource.directives;
  return leftAlone(found, key, entry && { ...entry, keep: keep.prune || keep.destroy ? keep : undefined });
}

/** A mark that kplan wrote from a manifest comes off when the manifest drops it. */
function isOnlyOurs(live: JsonObject, key: string): boolean {
  const managers = ['labels', 'annotations'].flatMap((field) => managersOf(live, ['metadata', field, key], true));
  return managers.length > 0 && managers.every((manager) => manager === MANAGER);
}

function leftAlone(found: LiveResource, key: string | undefined, entry: Entry | undefined): Decision {
  return { ...decision(found, 'keep', { cause: 'left-alone', subject: key }), entry };
}
