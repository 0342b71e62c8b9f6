import type { Ecosystem } from '../format.js';

export const karpenter: Ecosystem = {
  kinds: [{ group: 'karpenter.sh', clusterScoped: true }],
};
