import { isObject, type Json } from '../../base/json.js';
import type { Catalog } from '../catalog.js';
import { fieldsAt } from '../fields.js';
import { placeOf } from '../places.js';
import type { Workload } from '../workloads.js';
import { conventionReader } from './conventions.js';
import { aggregationReferences, grantReferences, parameterReferences, volumeReferences } from './indirect.js';
import { podReferences } from './pod.js';
import type { Reference } from './reference.js';
import { REFERENCE_ANNOTATIONS, REFERENCE_FIELDS } from './table.js';
import { targetReader } from './typed.js';

export function referencesOf(catalog: Catalog, workloads: readonly Workload[]): Reference[] {
  const readTarget = targetReader(catalog);
  const understood = new Set<Json>();
  const listed: Reference[] = [];
  for (const table of [REFERENCE_FIELDS, REFERENCE_ANNOTATIONS]) {
    for (const [holderKind, fields] of Object.entries(table)) {
      for (const holder of catalog.ofKind(holderKind)) {
        for (const { path, kind, reason, optional = false } of fields) {
          const steps = table === REFERENCE_FIELDS ? path.split('.') : ['metadata', 'annotations', path];
          for (const { parent, key, value } of fieldsAt(holder.manifest, steps)) {
            const target = readTarget(holder, value, kind);
            const locate = isObject(value) ? placeOf(holder, value) : placeOf(holder, parent, key);
            if (target) listed.push({ holder, target, reason, optional, locate });
            if (isObject(value)) understood.add(value);
          }
        }
      }
    }
  }

  // The rest of a custom kind's pod spec may hold fields of its own.
  for (const { spec } of workloads) {
    for (const part of [spec.containers, spec.initContainers, spec.volumes]) if (part) understood.add(part);
  }
  const readConventions = conventionReader(catalog, readTarget);
  return [
    ...workloads.flatMap((workload) => podReferences(catalog, workload)),
    ...listed,
    ...catalog.custom.flatMap((holder) => readConventions(holder, understood)),
    ...volumeReferences(catalog, workloads),
    ...aggregationReferences(catalog),
    ...parameterReferences(catalog, readTarget),
    ...grantReferences(catalog, listed),
  ];
}
