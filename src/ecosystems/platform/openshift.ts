import type { Ecosystem } from '../format.js';

const SERVING_CERTIFICATE = 'metadata.annotations["service.beta.openshift.io/serving-cert-secret-name"]';

export const openShift: Ecosystem = {
  // Its controllers act on core kinds.
  group: '',
  kinds: [{ kinds: ['Service'], creates: [{ kind: 'Secret', nameAt: SERVING_CERTIFICATE, gate: 'exists' }] }],
  inEveryNamespace: [
    'ConfigMap/openshift-service-ca.crt',
    'ServiceAccount/builder',
    'ServiceAccount/deployer',
    'RoleBinding/system:deployers',
    'RoleBinding/system:image-builders',
    'RoleBinding/system:image-pullers',
  ],
};
