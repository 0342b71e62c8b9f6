import type { Context, RuleResult } from '../context.js';
import { edgeOf } from '../edge.js';
import { locator } from '../fields.js';

export function namespaceRule({ catalog }: Context): RuleResult {
  const edges = catalog.resources.flatMap((resource) => {
    const namespace = resource.ref.namespace && catalog.byId.get(`Namespace/${resource.ref.namespace}`);
    if (!namespace) return [];
    const locate = locator(resource, resource.manifest.metadata, 'namespace');
    return edgeOf('namespace', resource, namespace, 'its namespace', 'ready', locate);
  });
  return { edges };
}
