import { unlessForbidden } from '../../kube/api-error.js';
import { namespaceAddress } from '../../kube/objects.js';
import type { Resource } from '../../model/resource.js';
import { marksOf, stampedByUs } from '../../ownership/marks.js';
import { namespaceResource, namespaceStates } from '../../plan/observe/namespaces.js';
import type { Member } from '../requests.js';
import type { Stack } from './open.js';

/**
 * For each stack, the missing Namespaces that it is to create, and those that it created that way before, for as
 * long as anything is in them. One that several stacks need goes to the first.
 */
export async function implicitNamespaces(members: readonly Member[], forAll: boolean): Promise<Resource[][]> {
  const keyOf = ({ cluster }: Stack, id: string): string => `${cluster.server} ${id}`;
  const taken = new Set(members.flatMap(({ stack, resources }) => resources.map(({ id }) => keyOf(stack, id))));
  const added = members.map((): Resource[] => []);
  const add = (index: number, names: readonly string[]): void => {
    const { stack, resources } = members[index] as Member;
    for (const name of names.filter((one) => !taken.has(keyOf(stack, `Namespace/${one}`)))) {
      const user = resources.find(({ ref }) => ref.namespace === name) ?? resources[0];
      taken.add(keyOf(stack, `Namespace/${name}`));
      added[index]?.push(namespaceResource(name, user?.source ?? stack.config.source));
    }
  };
  const used = members.map(({ stack, resources }) =>
    [...new Set([stack.key.namespace, ...resources.flatMap(({ ref }) => ref.namespace ?? [])])].sort(),
  );
  for (const [index, { stack }] of members.entries()) {
    const earlier = new Set(stack.stored?.record.entries.filter(({ implicit }) => implicit).map(({ id }) => id));
    add(
      index,
      [...new Set(used.flat())].filter((name) => earlier.has(`Namespace/${name}`)),
    );
  }
  for (const [index, { stack }] of members.entries()) {
    if (!forAll && !stack.config.createNamespace) continue;
    const states = await namespaceStates(stack.cluster, used[index] ?? []);
    const bare = !stack.stored && (await hasBareHome(stack)) ? stack.key.namespace : undefined;
    add(
      index,
      [...states].flatMap(([name, state]) => (state !== 'present' || name === bare ? name : [])),
    );
  }
  return added;
}

/** A run killed just after it made the Namespace of its record leaves that Namespace and no record. */
export async function hasBareHome({ cluster, key }: Stack): Promise<boolean> {
  const home = await unlessForbidden(cluster.get(namespaceAddress(key.namespace)), undefined);
  return home !== undefined && stampedByUs(home, marksOf(key));
}
