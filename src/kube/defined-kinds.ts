import { type JsonObject, objectAt, objectsAt, textAt, textsAt, valueAt } from '../base/json.js';
import type { GroupKind } from '../model/id.js';
import { pluralOf } from './kinds.js';

export interface DefinedKind extends GroupKind {
  readonly plural: string;
  readonly shortNames: readonly string[];
  readonly namespaced: boolean;
  /** The versions that are served. */
  readonly versions: readonly string[];
  /** Versions with no status subresource, in which `status` is a field like any other. */
  readonly plainStatus?: readonly string[];
}

/** The kind of a CRD, unless it names none. `definedKinds` in `ecosystems/` also knows what else defines kinds. */
export function definedByCrd(crd: JsonObject): DefinedKind[] {
  const plainStatus = objectsAt(crd, 'spec', 'versions')
    .filter((version) => !valueAt(version, 'subresources', 'status'))
    .map((version) => textAt(version, 'name') ?? '');
  const namespaced = textAt(crd, 'spec', 'scope') !== 'Cluster';
  return kindNamedAt(crd, 'names', namespaced).map((kind) => ({ ...kind, plainStatus }));
}

/** Reads a spec that is shaped like a CRD's, with the kind's names under `field`. */
export function kindNamedAt(manifest: JsonObject, field: string, namespaced: boolean): DefinedKind[] {
  const spec = objectAt(manifest, 'spec');
  const [group, kind] = [textAt(spec, 'group'), textAt(spec, field, 'kind')];
  if (!group || !kind) return [];
  const versions = objectsAt(spec, 'versions')
    .filter((version) => version.served !== false)
    .flatMap((version) => textAt(version, 'name') ?? []);
  const plural = textAt(spec, field, 'plural') ?? pluralOf({ group, kind });
  return [{ group, kind, plural, shortNames: textsAt(spec, field, 'shortNames'), namespaced, versions }];
}
