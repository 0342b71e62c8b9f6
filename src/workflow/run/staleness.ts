import pMap from 'p-map';
import { groupBy } from '../../base/collections.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { type Detail, failure } from '../../model/diagnostic.js';
import { checkFreshness, type Freshness } from '../../plan/observe/preconditions.js';
import { readRecord } from '../../record/store.js';
import type { Proposal } from '../stacks/plan.js';

/** The proposals with their objects as they are now. Throws if any plan no longer holds. Writes nothing. */
export async function refreshed(proposals: readonly Proposal[]): Promise<Proposal[]> {
  const inCluster = async (group: readonly [Proposal, ...Proposal[]]): Promise<Proposal[]> => {
    const checks = await checkFreshness(
      group[0].cluster,
      group.map(({ work }) => work),
    );
    return pMap(group, async (proposal, index) => {
      const { cluster, work } = proposal;
      const { differences, live } = checks[index] as Freshness;
      const stored = await unlessForbidden(readRecord(cluster, work.stack), undefined);
      const rerun = stored?.version === work.recordVersion ? [] : [anotherRun(stored?.record.revisions.at(-1)?.by)];
      if (differences.length + rerun.length > 0) throw stale(work.stack.name, [...rerun, ...differences]);
      return { ...proposal, live };
    });
  };
  return (await pMap(groupBy(proposals, ({ cluster }) => cluster.server).values(), inCluster)).flat();
}

export function anotherRun(by: string | undefined): Detail {
  return { text: `another run${by ? `, by ${by},` : ''} has changed the stack's record` };
}

export function stale(stack: string, details: readonly Detail[]): Error {
  const shown = details.length > 20 ? [...details.slice(0, 19), { text: `and ${details.length - 19} more` }] : details;
  return failure('stale-plan', `stack ${stack} has changed since this plan was made, so none of it was applied`, {
    details: shown,
    hint: 'plan again',
  });
}
