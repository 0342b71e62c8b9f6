import type { Ecosystem } from '../format.js';

const group = 'networking.istio.io';

export const istio: Ecosystem = {
  group,
  kinds: [
    {
      kinds: ['Gateway'],
      references: [{ path: 'spec.servers.tls.credentialName', kind: 'Secret', reason: 'TLS', optional: true }],
    },
    {
      kinds: ['VirtualService'],
      references: [{ path: 'spec.gateways', kind: `Gateway.${group}`, reason: 'gateway', optional: true }],
    },
    // istiod switches its webhook from Ignore to Fail once that answers.
    {
      group: 'admissionregistration.k8s.io',
      kinds: ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
      drives: ['webhooks[*].failurePolicy'],
    },
  ],
  inEveryNamespace: ['ConfigMap/istio-ca-root-cert', 'ConfigMap/istio-ca-crl'],
};
