import { textAt } from '../../base/json.js';
import { formatKind, splitApiVersion } from '../../model/id.js';
import type { Context, Findings } from '../context.js';
import { link } from '../edge.js';
import { placeOf } from '../locate.js';

export function crdRule({ catalog }: Context): Findings {
  const links = catalog.custom.flatMap((resource) => {
    const { ref, manifest } = resource;
    const definitions = catalog.definitions.get(formatKind(ref));
    const locate = placeOf(resource, manifest, 'kind');
    if (definitions)
      return definitions.map(({ definer }) => link('crd', resource, definer, `defines ${ref.kind}`, 'ready', locate));
    // The server accepts no other name for an APIService.
    const name = `${splitApiVersion(textAt(manifest, 'apiVersion') ?? '').version}.${ref.group}`;
    const service = catalog.find('APIService.apiregistration.k8s.io', undefined, name);
    return service ? link('crd', resource, service, `serves ${ref.kind}`, 'ready', locate) : [];
  });
  return { links };
}
