import pMap from 'p-map';
import { unlessForbidden } from '../kube/api-error.js';
import type { ClusterReader } from '../model/cluster.js';
import { KplanError } from '../model/diagnostic.js';
import type { ClusterRecords, StackKey } from '../model/record.js';
import { listStacks, readRecord } from './store.js';

/** The records of all the stacks on a cluster. One that is damaged says nothing, and is left out. */
export async function readAllRecords(cluster: ClusterReader): Promise<ClusterRecords> {
  const keys = await unlessForbidden(listStacks(cluster, undefined), undefined);
  let isComplete = keys !== undefined;
  const read = async (key: StackKey): Promise<ClusterRecords['stacks']> => {
    try {
      const stored = await unlessForbidden(readRecord(cluster, key), false as const);
      if (stored === false) isComplete = false;
      return stored ? [{ key, record: stored.record }] : [];
    } catch (error) {
      if (!(error instanceof KplanError)) throw error;
      if (error.diagnostics[0]?.code !== 'record-damaged') isComplete = false;
      return [];
    }
  };
  const stacks = (await pMap(keys ?? [], read, { concurrency: 16 })).flat();
  return { stacks, isComplete };
}
