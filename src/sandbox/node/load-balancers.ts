import { listAt, objectAt } from '../../base/json.js';
import { pathOf } from './objects.js';
import { workQueue } from './queue.js';
import type { World } from './world.js';

/** Gives each LoadBalancer its cluster IP as an address. One with a `loadBalancerClass` is another controller's. */
export function runLoadBalancers({ api, services, report }: World): void {
  const assign = async (key: string): Promise<undefined> => {
    const service = services.objects.get(key);
    const { type, loadBalancerClass, clusterIP } = objectAt(service, 'spec');
    if (type !== 'LoadBalancer' || loadBalancerClass) return;
    if (listAt(service, 'status', 'loadBalancer', 'ingress').length > 0) return;
    const status = { loadBalancer: { ingress: [{ ip: clusterIP }] } };
    await api.patch(`${pathOf('services', key)}/status`, { status });
  };
  services.onChange(workQueue(assign, report));
}
