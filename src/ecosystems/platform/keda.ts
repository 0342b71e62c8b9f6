import { type Ecosystem, READY } from '../format.js';

const group = 'keda.sh';

export const keda: Ecosystem = {
  group,
  kinds: [
    { kinds: ['ScaledJob', 'ScaledObject'], health: { ...READY, blockingConditions: ['Fallback'] } },
    {
      kinds: ['ScaledObject'],
      references: [{ path: 'spec.scaleTargetRef', kind: 'Deployment.apps', reason: 'scale target' }],
    },
    // keda.k8s.io is the group of KEDA 1.
    { group: [group, 'keda.k8s.io'], kinds: ['ScaledObject'], scalesToZero: true },
    { kinds: ['ClusterTriggerAuthentication', 'TriggerAuthentication'], health: 'exists' },
  ],
};
