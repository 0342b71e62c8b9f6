import type { Ecosystem } from '../format.js';

export const argoWorkflows: Ecosystem = {
  group: 'argoproj.io',
  kinds: [
    { kinds: ['Workflow'], health: { phase: { field: 'phase', ready: 'Succeeded', failed: ['Failed', 'Error'] } } },
  ],
};
