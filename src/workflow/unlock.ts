import pMap from 'p-map';
import type { Holder } from '../model/status.js';
import { breakLock, lockAddress } from '../record/lock.js';
import type { StackOptions } from './options.js';
import { withSession } from './session.js';
import { declareStacks } from './stacks/declare.js';
import { locate } from './stacks/open.js';

/** Removes the locks of stacks, and says who held each, if anyone did. */
export function unlock(options: StackOptions): Promise<{ stack: string; holder: Holder | undefined }[]> {
  return withSession(options, 'read', async (session) => {
    const declared = await declareStacks(options, 'record');
    return pMap(declared.chosen, async (config) => {
      const { cluster, key } = await locate(config, options, session);
      return { stack: key.name, holder: await breakLock(cluster, lockAddress(key), 'always') };
    });
  });
}
