import { hasTrait } from '../../ecosystems/index.js';
import { formatId, type Ref } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Catalog } from '../catalog.js';
import type { Locate } from '../locate.js';

/** A field of a resource that names another object, which may or may not be in the input. */
export interface Reference {
  readonly referrer: Resource;
  /** An id. */
  readonly target: string;
  readonly reason: string;
  readonly locate?: Locate;
  /** The referrer can do without the target, or the field only looks like a reference. */
  readonly optional: boolean;
  /** The target is needed to start a pod. */
  readonly byPod?: boolean;
}

/** The id of `ref`, in the referrer's namespace unless it names another or its kind has none. */
export function targetId(catalog: Catalog, referrer: Resource, ref: Ref): string {
  const namespaced =
    catalog.isNamespaced(ref) ?? !(/^Cluster[A-Z]/.test(ref.kind) || hasTrait(ref, 'clusterScopedByDefault'));
  const namespace = namespaced ? ref.namespace || referrer.ref.namespace : undefined;
  return formatId({ ...ref, namespace });
}
