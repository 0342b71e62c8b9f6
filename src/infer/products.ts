import { append } from '../base/collections.js';
import type { Creation } from '../ecosystems/format.js';
import { factsOf, fromEcosystems } from '../ecosystems/index.js';
import type { Gate } from '../model/dependency.js';
import { formatId } from '../model/id.js';
import type { Resource } from '../model/resource.js';
import type { Catalog } from './catalog.js';
import { namesAt } from './fields.js';

/** An object that a controller creates for a resource of the input, such as the Secret of a Certificate. */
export interface Product {
  readonly producer: Resource;
  readonly gate: Gate;
}

/** By id. */
export function productsOf({ resources }: Catalog): Map<string, Product> {
  const producers = new Map<Creation, Resource[]>();
  for (const resource of resources) {
    for (const creation of factsOf(resource.ref, 'creates').flat()) append(producers, creation, resource);
  }
  const creations = fromEcosystems(({ kinds }) => kinds).flatMap(({ creates }) => creates ?? []);
  const products = new Map<string, Product>();
  for (const creation of creations.sort((a, b) => rankOf(a) - rankOf(b))) {
    for (const producer of producers.get(creation) ?? []) {
      for (const id of createdIds(producer, creation)) {
        if (!products.has(id)) products.set(id, { producer, gate: creation.gate ?? 'ready' });
      }
    }
  }
  return products;
}

/**
 * Where two resources would create one object, the lower rank counts. An operator uses a Secret that it finds under
 * its default name, and a resource whose health shows that the object is there is the better one to wait for.
 */
function rankOf({ nameAt, gate }: Creation): number {
  return nameAt === undefined ? 2 : gate === 'exists' ? 1 : 0;
}

function createdIds({ manifest, ref }: Resource, creation: Creation): string[] {
  const { kind, nameAt, suffixes = [], namespaceAt, when } = creation;
  if (when && !when(manifest)) return [];
  const stated = nameAt ? namesAt(manifest, nameAt) : [];
  const names = stated.length > 0 ? stated : suffixes.map((suffix) => ref.name + suffix);
  const [namespace = ref.namespace] = namespaceAt ? namesAt(manifest, namespaceAt) : [];
  return names.map((name) => formatId({ group: '', kind, namespace, name }));
}
