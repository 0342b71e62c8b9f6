import type { Ecosystem } from '../format.js';

export const argoWorkflows: Ecosystem = {
  kinds: [
    {
      group: 'argoproj.io',
      kinds: ['Workflow'],
      health: { phase: { field: 'phase', ready: 'Succeeded', failed: ['Failed', 'Error'] } },
    },
  ],
};
