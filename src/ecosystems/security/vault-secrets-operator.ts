import type { Ecosystem } from '../format.js';

export const vaultSecretsOperator: Ecosystem = {
  kinds: [
    {
      group: 'secrets.hashicorp.com',
      kinds: ['VaultDynamicSecret', 'VaultPKISecret', 'VaultStaticSecret'],
      creates: [{ kind: 'Secret', nameAt: 'spec.destination.name' }],
    },
  ],
};
