import type { Ecosystem } from '../format.js';

export const sealedSecrets: Ecosystem = {
  kinds: [
    {
      group: 'bitnami.com',
      kinds: ['SealedSecret'],
      health: { conditions: ['Synced'] },
      creates: [{ kind: 'Secret', nameAt: 'spec.template.metadata.name', suffixes: [''] }],
    },
  ],
};
