import type { Ecosystem } from '../format.js';

export const sopsSecretsOperator: Ecosystem = {
  group: 'isindir.github.com',
  kinds: [
    {
      kinds: ['SopsSecret'],
      decryptedInCluster: true,
      creates: [{ kind: 'Secret', nameAt: 'spec.secretTemplates.name' }],
    },
  ],
};
