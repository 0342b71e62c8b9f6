import pMap from 'p-map';
import { breakLock, type Holder, lockAddress } from '../record/lock.js';
import type { StackOptions } from './options.js';
import { withConnections } from './session.js';
import { declare } from './stacks/declare.js';
import { locate } from './stacks/open.js';

/** Removes the locks of stacks, and says who held each, if anyone did. */
export function unlock(options: StackOptions): Promise<{ stack: string; holder: Holder | undefined }[]> {
  return withConnections(options, async (connect) =>
    pMap((await declare(options, 'record')).chosen, async (config) => {
      const { cluster, key } = await locate(config, options, connect);
      return { stack: key.name, holder: await breakLock(cluster, lockAddress(key), 'always') };
    }),
  );
}
