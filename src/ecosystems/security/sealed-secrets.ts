import type { Ecosystem } from '../format.js';

export const sealedSecrets: Ecosystem = {
  group: 'bitnami.com',
  kinds: [
    {
      kinds: ['SealedSecret'],
      health: { conditions: ['Synced'] },
      creates: [{ kind: 'Secret', nameAt: 'spec.template.metadata.name', suffixes: [''] }],
    },
  ],
};
