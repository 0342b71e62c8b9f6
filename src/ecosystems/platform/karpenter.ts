import type { Ecosystem } from '../format.js';

export const karpenter: Ecosystem = {
  group: 'karpenter.sh',
  kinds: [{ clusterScoped: true }],
};
