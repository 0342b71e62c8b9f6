import { type JsonObject, objectAt } from '../../base/json.js';
import { type Ecosystem, READY, type ReferenceField } from '../format.js';

const group = 'cert-manager.io';
const INJECTED_CA = annotation('inject-ca-from', 'Certificate', 'CA bundle');

export const certManager: Ecosystem = {
  group,
  kinds: [
    { kinds: ['Certificate'], health: READY, creates: [{ kind: 'Secret', nameAt: 'spec.secretName' }] },
    { kinds: ['CertificateRequest'], health: { ...READY, fatalReasons: ['Failed', 'Denied'] } },
    { kinds: ['Issuer', 'ClusterIssuer'], health: READY },
    { group: 'trust.cert-manager.io', kinds: ['Bundle'], health: { conditions: ['Synced'] } },
    {
      group: 'networking.k8s.io',
      kinds: ['Ingress'],
      creates: [{ kind: 'Secret', nameAt: 'spec.tls.secretName', when: namesIssuer, gate: 'exists' }],
      references: [annotation('issuer', 'Issuer', 'issuer'), annotation('cluster-issuer', 'ClusterIssuer', 'issuer')],
    },
    {
      group: 'gateway.networking.k8s.io',
      kinds: ['Gateway'],
      creates: [
        { kind: 'Secret', nameAt: 'spec.listeners.tls.certificateRefs.name', when: namesIssuer, gate: 'exists' },
      ],
    },
    {
      group: 'admissionregistration.k8s.io',
      kinds: ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
      references: [INJECTED_CA],
    },
    { group: 'apiregistration.k8s.io', kinds: ['APIService'], references: [INJECTED_CA] },
  ],
};

function annotation(key: string, kind: string, reason: string): ReferenceField {
  return { path: `metadata.annotations["${group}/${key}"]`, kind: `${kind}.${group}`, reason, optional: true };
}

/** cert-manager issues the TLS Secrets of an Ingress or a Gateway that has one of these annotations. */
function namesIssuer(manifest: JsonObject): boolean {
  const keys = Object.keys(objectAt(manifest, 'metadata', 'annotations'));
  return keys.some((key) => /^(cert-manager\.io\/(cluster-)?issuer|kubernetes\.io\/tls-acme)$/.test(key));
}
