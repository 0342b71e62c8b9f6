import type { Context, Findings } from '../context.js';
import { link } from '../link.js';

export function namespaceRule({ catalog }: Context): Findings {
  const links = catalog.resources.flatMap((resource) => {
    const namespace = resource.ref.namespace && catalog.byId.get(`Namespace/${resource.ref.namespace}`);
    return namespace ? link('namespace', resource, namespace, 'its namespace') : [];
  });
  return { links };
}
