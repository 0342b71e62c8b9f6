import type { Ecosystem } from '../format.js';

export const vaultSecretsOperator: Ecosystem = {
  group: 'secrets.hashicorp.com',
  kinds: [
    {
      kinds: ['VaultDynamicSecret', 'VaultPKISecret', 'VaultStaticSecret'],
      creates: [{ kind: 'Secret', nameAt: 'spec.destination.name' }],
    },
  ],
};
