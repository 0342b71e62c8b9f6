import { setTimeout as sleep } from 'node:timers/promises';
import { identify } from '../load/index.js';
import { faultOf, unlessForbidden } from '../model/api-error.js';
import { type ClusterReader, type Discovery, served } from '../model/cluster.js';
import { failure, messageOf } from '../model/diagnostic.js';
import type { Revision, StackKey } from '../model/record.js';
import type { Document } from '../model/resource.js';
import { namespaceState } from '../plan/namespaces.js';
import { listStacks, type OpenRecord, readInput, readRecord } from '../record/store.js';
import type { StackOptions } from './options.js';
import { checkStackName, deriveStackName } from './stack-name.js';

const NAMESPACE_DELETION_MS = 60_000;

export async function stackName({ stack, paths = [], host }: StackOptions): Promise<string> {
  return stack === undefined ? deriveStackName(paths, host) : checkStackName(stack);
}

export function stackKey(name: string, { stateNamespace, namespace }: StackOptions, cluster: ClusterReader): StackKey {
  return { name, namespace: stateNamespace ?? namespace ?? cluster.namespace };
}

/** The stack's record, if it has one. A record in a Namespace that is being deleted is waited out. */
export async function openRecord(cluster: ClusterReader, stack: StackKey): Promise<OpenRecord | undefined> {
  const began = Date.now();
  let state = await namespaceState(cluster, stack.namespace);
  for (; state === 'terminating'; state = await namespaceState(cluster, stack.namespace)) {
    if (Date.now() - began > NAMESPACE_DELETION_MS) {
      throw failure(
        'missing-namespace',
        `namespace ${stack.namespace}, which holds the stack's record, is still being deleted`,
        {
          hint: `\`kubectl describe namespace ${stack.namespace}\` says what holds it`,
        },
      );
    }
    await sleep(250);
  }
  try {
    return state === 'absent' ? undefined : await readRecord(cluster, stack);
  } catch (error) {
    if (faultOf(error) !== 'forbidden') throw error;
    throw failure('forbidden', `cannot read the record of stack ${stack.name}: ${messageOf(error)}`, {
      hint: 'keep the record in a namespace where you may read and write Secrets and Leases, with --state-namespace',
    });
  }
}

/** Stops if a stack that has no record here has one in another namespace. Gives the names of those that are here. */
export async function lookElsewhere(cluster: ClusterReader, stack: StackKey): Promise<string[]> {
  const all =
    (await unlessForbidden(listStacks(cluster, undefined), undefined)) ??
    (await unlessForbidden(listStacks(cluster, stack.namespace), []));
  const namespaces = all.filter(({ name }) => name === stack.name).map(({ namespace }) => namespace);
  if (namespaces.length === 0)
    return all.filter(({ namespace }) => namespace === stack.namespace).map(({ name }) => name);
  throw failure(
    'record-elsewhere',
    `stack ${stack.name} is recorded in namespace ${namespaces.join(' and ')}, not in ${stack.namespace}`,
    {
      hint: `pass --state-namespace ${namespaces[0]}`,
    },
  );
}

/** The manifests that a revision applied, as if they had been read from files. */
export async function documentsOf(
  cluster: ClusterReader,
  stack: StackKey,
  { number, input }: Revision,
): Promise<Document[]> {
  const source = { file: `<revision ${number}>`, line: 1 };
  const manifests = input ? Object.values(await readInput(cluster, stack, input)) : [];
  return manifests.map((manifest) => ({ manifest, source, locate: () => source }));
}

export function identifyIn(
  discovery: Discovery,
  documents: readonly Document[],
  namespace: string,
): ReturnType<typeof identify> {
  return identify(documents, { namespace, isNamespaced: (kind) => served(discovery, kind)?.namespaced });
}
