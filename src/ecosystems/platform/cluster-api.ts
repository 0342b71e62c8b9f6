import type { Ecosystem } from '../format.js';

export const clusterApi: Ecosystem = {
  group: 'cluster.x-k8s.io',
  kinds: [
    { kinds: ['Cluster', 'Machine'], health: { conditions: ['Available|Ready'] } },
    { kinds: ['MachineDeployment', 'MachinePool', 'MachineSet'], health: {} },
    {
      group: 'controlplane.cluster.x-k8s.io',
      kinds: ['KubeadmControlPlane'],
      health: { conditions: ['Available|Ready'] },
    },
  ],
  cascades: [{ finalizer: /^cluster\.cluster\.x-k8s\.io$/, deletes: 'the cluster that it describes' }],
};
