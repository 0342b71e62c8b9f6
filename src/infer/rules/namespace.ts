import type { Context, Findings } from '../context.js';
import { link } from '../edge.js';
import { placeOf } from '../locate.js';

export function namespaceRule({ catalog }: Context): Findings {
  const links = catalog.resources.flatMap((resource) => {
    const namespace = resource.ref.namespace && catalog.byId.get(`Namespace/${resource.ref.namespace}`);
    if (!namespace) return [];
    return link(
      'namespace',
      resource,
      namespace,
      'its namespace',
      'ready',
      placeOf(resource, resource.manifest.metadata, 'namespace'),
    );
  });
  return { links };
}
