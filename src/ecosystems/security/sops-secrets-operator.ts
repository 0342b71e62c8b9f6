import type { Ecosystem } from '../format.js';

export const sopsSecretsOperator: Ecosystem = {
  kinds: [
    {
      group: 'isindir.github.com',
      kinds: ['SopsSecret'],
      decryptedInCluster: true,
      creates: [{ kind: 'Secret', nameAt: 'spec.secretTemplates.name' }],
    },
  ],
};
