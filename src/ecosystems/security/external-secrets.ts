import { type Ecosystem, READY } from '../format.js';

export const externalSecrets: Ecosystem = {
  group: 'external-secrets.io',
  kinds: [
    { kinds: ['ExternalSecret'], creates: [{ kind: 'Secret', nameAt: 'spec.target.name', suffixes: [''] }] },
    {
      kinds: ['ClusterExternalSecret', 'ClusterSecretStore', 'ExternalSecret', 'PushSecret', 'SecretStore'],
      health: READY,
    },
  ],
};
