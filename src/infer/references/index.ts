import { isObject, type Json } from '../../base/json.js';
import { factsOf } from '../../ecosystems/index.js';
import { fieldsAt } from '../../kube/field-path.js';
import { parseKind } from '../../model/id.js';
import type { Catalog } from '../catalog.js';
import { locator } from '../fields.js';
import type { Workload } from '../workloads/pods.js';
import { REFERENCE_FIELDS } from './builtin.js';
import { conventionReferences } from './conventions.js';
import { aggregationReferences, grantReferences, parameterReferences, volumeReferences } from './indirect.js';
import { podReferences } from './pod.js';
import { type Reference, targetReader } from './reference.js';

export function referencesOf(catalog: Catalog, workloads: readonly Workload[]): Reference[] {
  const readTarget = targetReader(catalog);
  const alreadyRead = new Set<Json>();
  const listed: Reference[] = [];
  for (const [referrerKind, referrers] of catalog.byKind) {
    const builtin = (Object.hasOwn(REFERENCE_FIELDS, referrerKind) && REFERENCE_FIELDS[referrerKind]) || [];
    const fields = [...builtin, ...factsOf(parseKind(referrerKind), 'references').flat()];
    for (const referrer of referrers) {
      for (const { path, kind, reason, optional = false } of fields) {
        for (const { parent, key, value } of fieldsAt(referrer.manifest, path)) {
          const target = readTarget(referrer, value, kind);
          const locate = isObject(value) ? locator(referrer, value) : locator(referrer, parent, key);
          if (target) listed.push({ referrer, target, reason, optional, locate });
          if (isObject(value)) alreadyRead.add(value);
        }
      }
    }
  }

  // The rest of a custom kind's pod spec may hold fields of its own.
  for (const { spec } of workloads) {
    for (const part of [spec.containers, spec.initContainers, spec.volumes]) if (part) alreadyRead.add(part);
  }
  return [
    ...workloads.flatMap((workload) => podReferences(catalog, workload)),
    ...listed,
    ...conventionReferences(catalog, readTarget, alreadyRead),
    ...volumeReferences(catalog, workloads),
    ...aggregationReferences(catalog),
    ...parameterReferences(catalog, readTarget),
    ...grantReferences(catalog, listed),
  ];
}
