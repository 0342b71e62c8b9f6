import pMap from 'p-map';
import { groupBy } from '../../base/collections.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { type Detail, failure } from '../../model/diagnostic.js';
import type { StoredRecord } from '../../model/record.js';
import type { PlannedStack } from '../../model/stack.js';
import type { Work } from '../../model/work.js';
import { checkPreconditions } from '../../plan/observe/preconditions.js';
import { readRecord } from '../../record/store.js';

/** The stacks with their objects as they are now. Throws if any plan no longer holds. Writes nothing. */
export async function rechecked(stacks: readonly PlannedStack[]): Promise<PlannedStack[]> {
  const onCluster = async (group: readonly [PlannedStack, ...PlannedStack[]]): Promise<PlannedStack[]> =>
    pMap(await checkPreconditions(group[0].cluster, group), async ({ differences, ...stack }) => {
      throwIfStale(stack.work, await unlessForbidden(readRecord(stack.cluster, stack.key), undefined), differences);
      return stack;
    });
  return (await pMap(groupBy(stacks, ({ cluster }) => cluster.server).values(), onCluster)).flat();
}

/** A plan is stale if its record has moved on, or if there are `differences` in its objects. */
export function throwIfStale(work: Work, stored: StoredRecord | undefined, differences: readonly Detail[]): void {
  const by = stored?.record.revisions.at(-1)?.by;
  const anotherRun = { text: `another run${by ? `, by ${by},` : ''} has changed the stack's record` };
  const all = stored?.version === work.recordVersion ? differences : [anotherRun, ...differences];
  if (all.length === 0) return;
  const details = all.length > 20 ? [...all.slice(0, 19), { text: `and ${all.length - 19} more` }] : all;
  const message = `stack ${work.stack.name} has changed since this plan was made, so none of it was applied`;
  throw failure('stale-plan', message, { details, hint: 'plan again' });
}
