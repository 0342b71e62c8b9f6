import { retry } from '../kube/retry.js';
import type { Address } from '../model/cluster.js';
import { handOverPatch } from '../ownership/hand-over.js';
import type { Running } from './step.js';

/** Readies an object for whoever manages it next. The patch names the version that was read. */
export function handOver({ cluster, marks, policy }: Running, address: Address): Promise<void> {
  return retry(async () => {
    const live = await cluster.get(address);
    const patch = live && handOverPatch(live, marks);
    if (patch) await cluster.write({ verb: 'patch', address, patch });
  }, policy);
}
