import pMap from 'p-map';
import { problem } from '../../model/diagnostic.js';
import { parseId } from '../../model/id.js';
import type { StackRecord } from '../../model/record.js';
import type { Resource } from '../../model/resource.js';
import type { Decision, Planning } from '../decision.js';
import { withKnownKinds } from '../observe/kinds.js';
import { type NamespaceState, namespaceStates } from '../observe/namespaces.js';
import { survey } from '../observe/resources.js';
import { select } from '../observe/selection.js';
import { alreadyUnhealthy, decideDesired } from './desired.js';
import { duePhases, hookMemory, occasionOf } from './hooks.js';
import { leftFields as findLeftFields } from './left-fields.js';
import { decideRemovals, hasSuccessor } from './removals.js';
import { warnOfStaleValues } from './restart.js';
import { awaitOutside, waitsOf } from './waits.js';

/** One stack's decisions, before the guards have seen its deletes and before they are put in order. */
export interface Draft {
  readonly planning: Planning;
  readonly decisions: readonly Decision[];
  readonly namespaces: ReadonlyMap<string, NamespaceState>;
  /** The ids whose entries the decisions replace. */
  readonly examined: ReadonlySet<string>;
  readonly unhealthy: ReadonlySet<string>;
  readonly memory: Pick<StackRecord, 'hooks' | 'installed'>;
}

/** Observes the cluster, and decides what is to happen to each object. */
export async function draft(planning: Planning): Promise<Draft> {
  const { cluster, stack, record } = planning;
  const discovery = await cluster.discover();
  const { leftovers, outside, ...selection } = select(planning);
  const resources = withKnownKinds(selection.resources, discovery, planning);
  const used = [...resources.map(({ ref }) => ref), ...leftovers.map(({ id }) => parseId(id))];
  const namespaces = await namespaceStates(cluster, [stack.namespace, ...used.flatMap((ref) => ref.namespace ?? [])]);
  reportMissingNamespaces(resources, namespaces, planning);

  const { subjects, observed } = await survey(resources, leftovers, namespaces, planning);
  const hooks = hookMemory(planning);
  const occasion = occasionOf(subjects, planning);
  const succeeded = hasSuccessor(leftovers, observed, discovery, planning);
  const due = duePhases(succeeded ? [] : subjects, hooks, occasion, planning);
  const leftFields = findLeftFields(planning);
  const waitFor = waitsOf(planning);
  const desired = await decideDesired({ subjects, namespaces, due, input: hooks.input, leftFields, waitFor }, planning);
  const byResource = new Map(desired.toReversed().map((decision) => [decision.resource, decision]));
  const awaited = await pMap(outside, (node) => awaitOutside(node, waitFor(node.id), planning), { concurrency: 8 });
  const unwanted = leftovers.filter(({ id }) => !byResource.has(id));
  const removals = await pMap(decideRemovals(unwanted, observed, discovery, planning), async (removal) => ({
    ...removal,
    leave: await leftFields(removal.live ?? {}),
  }));

  warnOfStaleValues(byResource, planning);
  return {
    planning,
    namespaces,
    decisions: [...desired, ...awaited.flatMap((one) => one ?? []), ...removals],
    examined: new Set([...resources, ...leftovers].map(({ id }) => id)),
    unhealthy: alreadyUnhealthy(byResource, planning),
    memory: { hooks, installed: record.installed || occasion !== 'install' },
  };
}

function reportMissingNamespaces(
  resources: readonly Resource[],
  states: ReadonlyMap<string, NamespaceState>,
  { stack, byId, neighbours, operation, report }: Planning,
): void {
  for (const [name, state] of operation === 'apply' ? states : []) {
    const id = `Namespace/${name}`;
    const maker = neighbours.objects.get(id)?.stack;
    // Every record is stored before any step runs, and only the Namespace of a stack's own record is made earlier.
    if (state !== 'present' && maker && name === stack.namespace && maker.namespace !== name) {
      const hint = `apply stack ${maker.name} first, or keep its record there too`;
      report(
        problem('missing-namespace', `namespace ${name}, which is to hold the stack's record, does not exist yet`, {
          hint,
        }),
      );
    }
    if (state === 'present' || byId.has(id) || maker) continue;
    const user = resources.find(({ ref, directives }) => ref.namespace === name && directives.mode !== 'await');
    if (!user && name !== stack.namespace) continue;
    const subject = user ? `namespace ${name}` : `namespace ${name}, which is to hold the stack's record,`;
    const hint =
      state === 'absent' ? 'add it to the input, or pass --create-namespace' : 'wait until it is gone, and run again';
    const message = `${subject} ${state === 'absent' ? 'does not exist' : 'is being deleted'}`;
    report(problem('missing-namespace', message, { resource: user?.id, source: user?.source, hint }));
  }
}
