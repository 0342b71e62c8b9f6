import { textAt } from '../../base/json.js';
import { formatKind, splitApiVersion } from '../../model/id.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf } from '../edge.js';
import { locator } from '../fields.js';

export function crdRule({ catalog }: Context): RuleResult {
  const edges = catalog.custom.flatMap((resource) => {
    const { ref, manifest } = resource;
    const definitions = catalog.definitions.get(formatKind(ref));
    const locate = locator(resource, manifest, 'kind');
    if (definitions)
      return definitions.map(({ definer }) => edgeOf('crd', resource, definer, `defines ${ref.kind}`, 'ready', locate));
    // The server accepts no other name for an APIService.
    const name = `${splitApiVersion(textAt(manifest, 'apiVersion') ?? '').version}.${ref.group}`;
    const service = catalog.find('APIService.apiregistration.k8s.io', undefined, name);
    return service ? edgeOf('crd', resource, service, `serves ${ref.kind}`, 'ready', locate) : [];
  });
  return { edges };
}
