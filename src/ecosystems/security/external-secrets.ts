import { type Ecosystem, READY } from '../format.js';

const group = 'external-secrets.io';

export const externalSecrets: Ecosystem = {
  kinds: [
    { group, kinds: ['ExternalSecret'], creates: [{ kind: 'Secret', nameAt: 'spec.target.name', suffixes: [''] }] },
    {
      group,
      kinds: ['ClusterExternalSecret', 'ClusterSecretStore', 'ExternalSecret', 'PushSecret', 'SecretStore'],
      health: READY,
    },
  ],
};
