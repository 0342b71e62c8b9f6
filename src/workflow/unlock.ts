import { breakLock, type Holder, lockAddress } from '../record/lock.js';
import { withConnections } from './connections.js';
import type { StackOptions } from './options.js';
import { stackKey, stackName } from './stack.js';

/** Removes a stack's lock, and says who held it, if anyone did. */
export function unlock(options: StackOptions): Promise<{ stack: string; holder: Holder | undefined }> {
  return withConnections(options, async (connect) => {
    const [stack, cluster] = [await stackName(options), await connect()];
    return { stack, holder: await breakLock(cluster, lockAddress(stackKey(stack, options, cluster)), 'always') };
  });
}
