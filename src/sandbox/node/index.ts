import { arch } from 'node:os';
import { listAt, objectAt } from '../../base/json.js';
import type { KeyPair } from '../certificates.js';
import { serveAggregatedApis } from './aggregated.js';
import type { NodeContext } from './context.js';
import { runKubelet } from './kubelet/kubelet.js';
import { serveLogs } from './kubelet/logs.js';
import { NODE_NAME, pathOf, timestamp } from './objects.js';
import { runOperators } from './operators.js';
import { workQueue } from './queue.js';
import { runScheduler } from './scheduler.js';
import { DEFAULT_CLASS, runProvisioner } from './storage.js';
import type { Tunnel } from './tunnel.js';

const CAPACITY = { cpu: '256', memory: '1Ti', 'ephemeral-storage': '10Ti', pods: '100000' };

function nodeObject(kubeletVersion: string, logPort: number): object {
  const architecture = arch() === 'x64' ? 'amd64' : arch();
  const now = timestamp(Date.now());
  const ready = { type: 'Ready', status: 'True', reason: 'KubeletReady', message: 'simulated: no container runs' };
  return {
    metadata: {
      name: NODE_NAME,
      labels: { 'kubernetes.io/hostname': NODE_NAME, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': architecture },
    },
    status: {
      capacity: CAPACITY,
      allocatable: CAPACITY,
      conditions: [{ ...ready, lastHeartbeatTime: now, lastTransitionTime: now }],
      addresses: [
        { type: 'InternalIP', address: '127.0.0.1' },
        { type: 'Hostname', address: NODE_NAME },
      ],
      daemonEndpoints: { kubeletEndpoint: { Port: logPort } },
      nodeInfo: { kubeletVersion, architecture, operatingSystem: 'linux', containerRuntimeVersion: 'simulated://0' },
    },
  };
}

/** Registers the node, and from then on simulates its kubelet, the scheduler and the add-ons of a small cluster. */
export async function startNode(
  context: NodeContext,
  tunnel: Tunnel,
  version: string,
  serving: KeyPair,
): Promise<void> {
  const { api } = context;
  runScheduler(context);
  runProvisioner(context);
  runLoadBalancers(context);
  runOperators(context);
  serveAggregatedApis(context, tunnel, serving);
  const logPort = await serveLogs(context, runKubelet(context), serving);
  await api.create('/api/v1/nodes', nodeObject(version, logPort));
  // Admission taints a new node as not ready, and the controller that would lift that is switched off.
  await api.patch(`/api/v1/nodes/${NODE_NAME}`, { spec: { taints: null } });
  await api.create('/apis/storage.k8s.io/v1/storageclasses', DEFAULT_CLASS);
}

/** Gives each LoadBalancer its cluster IP as an address. One with a `loadBalancerClass` is another controller's. */
function runLoadBalancers({ api, services, report }: NodeContext): void {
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
