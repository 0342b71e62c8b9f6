import { builtinKind } from '../../kube/kinds.js';
import type { Resource } from '../../model/resource.js';
import type { Context } from '../context.js';
import { contentOf, keysOf, volumeReads } from './config-uses.js';
import { settingsOf, wordsOf } from './pods.js';
import { accessTo, allows, type Grant, UPDATE } from './rbac.js';

/** A Job, or a Pod that runs once, that has rights in the cluster. */
export interface Task {
  readonly resource: Resource;
  readonly grants: readonly Grant[];
  /** Those of its command lines, its environment and the scripts that it mounts from ConfigMaps. */
  readonly words: ReadonlySet<string>;
}

export function tasksOf({ catalog, workloads, rightsOf }: Context): Task[] {
  return workloads.flatMap((workload) => {
    const { grants } = rightsOf(workload);
    if (workload.role !== 'task' || grants.length === 0) return [];
    const scripts = volumeReads(catalog, workload)
      .filter(({ config }) => config.ref.kind === 'ConfigMap')
      .flatMap(({ config, keys }) => (keys ?? keysOf(config)).map((key) => contentOf(config, key)));
    return { resource: workload.resource, grants, words: wordsOf([settingsOf(workload), ...scripts].join('\n')) };
  });
}

/** The objects of the input that a task names and may update. `made` has the names of those that it creates. */
export function writtenBy(
  { catalog }: Context,
  { resource, grants, words }: Task,
  made: readonly string[],
): Resource[] {
  const spelt = new Set([...words].map((word) => word.toLowerCase().split('.')[0]));
  const elsewhere = [...words].filter((word) => catalog.byId.has(`Namespace/${word}`));
  const namespaces = [...new Set([undefined, resource.ref.namespace, ...elsewhere])];
  return [...words]
    .flatMap((word) => namespaces.flatMap((namespace) => catalog.named(namespace, word)))
    .filter((object) => {
      const access = accessTo(catalog, object, UPDATE);
      const kindNames = [
        object.ref.kind.toLowerCase(),
        access.resource,
        ...(builtinKind(object.ref)?.shortNames ?? []),
      ];
      // Unless the task also names the kind, a right to everything or a name that it has another use for says nothing.
      const meant = (grant: Grant): boolean =>
        (grant.resources.includes(access.resource) && !made.includes(object.ref.name)) ||
        kindNames.some((name) => spelt.has(name));
      return object !== resource && grants.some((grant) => allows(grant, access) && meant(grant));
    });
}
