import type { Ecosystem } from '../format.js';

const group = 'secrets-store.csi.x-k8s.io';

export const secretsStoreCsi: Ecosystem = {
  group,
  kinds: [
    {
      kinds: ['SecretProviderClass'],
      creates: [{ kind: 'Secret', nameAt: 'spec.secretObjects.secretName', gate: 'exists' }],
    },
  ],
  volumeReferences: [{ path: 'csi.volumeAttributes.secretProviderClass', kind: `SecretProviderClass.${group}` }],
};
