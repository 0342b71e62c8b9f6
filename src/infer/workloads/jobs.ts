import { builtinKind } from '../../kube/kinds.js';
import type { Resource } from '../../model/resource.js';
import type { Context } from '../context.js';
import { contentOf, keysOf, volumeReads } from './config-uses.js';
import { settingsOf, wordsOf } from './pods.js';
import { accessTo, allows, type Grant, UPDATE } from './rbac.js';

/** A Job, or a Pod that runs once, that has rights in the cluster. */
export interface PrivilegedJob {
  readonly resource: Resource;
  readonly grants: readonly Grant[];
  /** The words of its command lines, its environment and the scripts that it mounts from ConfigMaps. */
  readonly words: ReadonlySet<string>;
}

export function privilegedJobs({ catalog, workloads, rightsOf }: Context): PrivilegedJob[] {
  return workloads.flatMap((workload) => {
    const { grants } = rightsOf(workload);
    if (workload.role !== 'task' || grants.length === 0) return [];
    const scripts = volumeReads(catalog, workload)
      .filter(({ config }) => config.ref.kind === 'ConfigMap')
      .flatMap(({ config, keys }) => (keys ?? keysOf(config)).map((key) => contentOf(config, key)));
    return { resource: workload.resource, grants, words: wordsOf([settingsOf(workload), ...scripts].join('\n')) };
  });
}

/** The objects of the input that a Job names and may update. `createdNames` has the names of those that it creates. */
export function writtenBy(
  { catalog }: Context,
  { resource, grants, words }: PrivilegedJob,
  createdNames: readonly string[],
): Resource[] {
  const stems = new Set([...words].map((word) => word.toLowerCase().split('.')[0]));
  const namedNamespaces = [...words].filter((word) => catalog.byId.has(`Namespace/${word}`));
  const namespaces = [...new Set([undefined, resource.ref.namespace, ...namedNamespaces])];
  return [...words]
    .flatMap((word) => namespaces.flatMap((namespace) => catalog.named(namespace, word)))
    .filter((object) => {
      const access = accessTo(catalog, object, UPDATE);
      const { shortNames = [] } = builtinKind(object.ref) ?? {};
      const kindNames = [object.ref.kind.toLowerCase(), access.resource, ...shortNames];
      // A wildcard right, or a name that the Job also creates an object under, counts only if it names the kind too.
      const isIntended = (grant: Grant): boolean =>
        (grant.resources.includes(access.resource) && !createdNames.includes(object.ref.name)) ||
        kindNames.some((name) => stems.has(name));
      return object !== resource && grants.some((grant) => allows(grant, access) && isIntended(grant));
    });
}
