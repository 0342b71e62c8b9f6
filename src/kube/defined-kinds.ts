import { type JsonObject, objectAt, objectsAt, textAt, textsAt } from '../base/json.js';
import { formatKind, type GroupKind, refOf } from '../model/id.js';
import { pluralOf } from './kinds.js';

export interface DefinedKind extends GroupKind {
  readonly plural: string;
  readonly shortNames: readonly string[];
  readonly namespaced: boolean;
  /** The versions that are served. */
  readonly versions: readonly string[];
}

const DEFINERS: Readonly<Record<string, (manifest: JsonObject, spec: JsonObject) => DefinedKind[]>> = {
  'CustomResourceDefinition.apiextensions.k8s.io': (_, spec) => named(spec, 'names', spec.scope !== 'Cluster'),
  'ConstraintTemplate.templates.gatekeeper.sh': (_, spec) => {
    const names = objectAt(spec, 'crd', 'spec', 'names');
    const kind = textAt(names, 'kind');
    if (!kind) return [];
    // Gatekeeper takes the kind in lower case for the plural.
    const fixed = { group: 'constraints.gatekeeper.sh', namespaced: false, versions: ['v1beta1', 'v1alpha1'] };
    return [{ ...fixed, kind, plural: kind.toLowerCase(), shortNames: textsAt(names, 'shortNames') }];
  },
  'CompositeResourceDefinition.apiextensions.crossplane.io': (manifest, spec) => {
    const scope = spec.scope ?? (manifest.apiVersion === 'apiextensions.crossplane.io/v1' ? 'Cluster' : 'Namespaced');
    return [...named(spec, 'names', scope === 'Namespaced'), ...named(spec, 'claimNames', true)];
  },
};

/** The kinds that a cluster serves once it has this object: a CRD, or something whose controller makes a CRD. */
export function definedKinds(manifest: JsonObject): DefinedKind[] {
  const kind = formatKind(refOf(manifest));
  return (Object.hasOwn(DEFINERS, kind) && DEFINERS[kind]?.(manifest, objectAt(manifest, 'spec'))) || [];
}

function named(spec: JsonObject, field: string, namespaced: boolean): DefinedKind[] {
  const [group, kind] = [textAt(spec, 'group'), textAt(spec, field, 'kind')];
  if (!group || !kind) return [];
  const versions = objectsAt(spec, 'versions')
    .filter((version) => version.served !== false)
    .flatMap((version) => textAt(version, 'name') ?? []);
  const plural = textAt(spec, field, 'plural') ?? pluralOf({ group, kind });
  return [{ group, kind, plural, shortNames: textsAt(spec, field, 'shortNames'), namespaced, versions }];
}
