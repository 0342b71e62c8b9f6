import { objectAt, textAt } from '../base/json.js';
import type { Gate } from '../model/dependency.js';
import { formatId } from '../model/id.js';
import type { Resource } from '../model/resource.js';
import type { Catalog } from './catalog.js';
import { namesAt } from './fields.js';

/** An object that a controller makes for a resource of the input. */
export interface Product {
  readonly maker: Resource;
  /** `exists` where the object is made before its maker is healthy, or only once it is used. */
  readonly gate: Gate;
}

type Names = (maker: Resource) => readonly string[];

const at =
  (path: string): Names =>
  (maker) =>
    namesAt(maker.manifest, path);
const atOrOwn =
  (path: string): Names =>
  (maker) => [namesAt(maker.manifest, path)[0] ?? maker.ref.name];
const suffixed =
  (...suffixes: string[]): Names =>
  (maker) =>
    suffixes.map((suffix) => maker.ref.name + suffix);

/** cert-manager issues the TLS Secrets of an Ingress or Gateway that names an issuer. */
const issued =
  (path: string): Names =>
  (maker) => {
    const keys = Object.keys(objectAt(maker.manifest, 'metadata', 'annotations'));
    const asks = keys.some((key) => /^(cert-manager\.io\/(cluster-)?issuer|kubernetes\.io\/tls-acme)$/.test(key));
    return asks ? namesAt(maker.manifest, path) : [];
  };

const servingCertificate: Names = ({ manifest }) => {
  const name = textAt(manifest, 'metadata', 'annotations', 'service.beta.openshift.io/serving-cert-secret-name');
  return name ? [name] : [];
};

const MAKERS: Readonly<Record<string, { Secret?: Names; Service?: Names; ConfigMap?: Names; gate?: Gate }>> = {
  'Certificate.cert-manager.io': { Secret: at('spec.secretName') },
  'ExternalSecret.external-secrets.io': { Secret: atOrOwn('spec.target.name') },
  'SealedSecret.bitnami.com': { Secret: atOrOwn('spec.template.metadata.name') },
  'SopsSecret.isindir.github.com': { Secret: at('spec.secretTemplates.name') },
  'OnePasswordItem.onepassword.com': { Secret: suffixed('') },
  'VaultDynamicSecret.secrets.hashicorp.com': { Secret: at('spec.destination.name') },
  'VaultPKISecret.secrets.hashicorp.com': { Secret: at('spec.destination.name') },
  'VaultStaticSecret.secrets.hashicorp.com': { Secret: at('spec.destination.name') },
  'SecretProviderClass.secrets-store.csi.x-k8s.io': { Secret: at('spec.secretObjects.secretName'), gate: 'exists' },
  'Ingress.networking.k8s.io': { Secret: issued('spec.tls.secretName'), gate: 'exists' },
  'Gateway.gateway.networking.k8s.io': { Secret: issued('spec.listeners.tls.certificateRefs.name'), gate: 'exists' },
  Service: { Secret: servingCertificate, gate: 'exists' },
  'Cluster.postgresql.cnpg.io': {
    Secret: suffixed('-app', '-superuser', '-ca', '-server', '-replication'),
    Service: suffixed('-rw', '-ro', '-r'),
  },
  'Pooler.postgresql.cnpg.io': { Service: suffixed('') },
  'postgresql.acid.zalan.do': { Service: suffixed('', '-repl', '-pooler') },
  'Kafka.kafka.strimzi.io': { Secret: suffixed('-cluster-ca-cert'), Service: suffixed('-kafka-bootstrap') },
  'KafkaUser.kafka.strimzi.io': { Secret: suffixed('') },
  'RabbitmqCluster.rabbitmq.com': { Secret: suffixed('-default-user'), Service: suffixed('') },
  'Elasticsearch.elasticsearch.k8s.elastic.co': {
    Secret: suffixed('-es-elastic-user', '-es-http-certs-public'),
    Service: suffixed('-es-http'),
  },
  'ObjectBucketClaim.objectbucket.io': { Secret: suffixed(''), ConfigMap: suffixed('') },
};

export function productsOf(catalog: Catalog): Map<string, Product> {
  const products = new Map<string, Product>();
  for (const [makerKind, row] of Object.entries(MAKERS)) {
    for (const maker of catalog.ofKind(makerKind)) {
      for (const kind of ['Secret', 'Service', 'ConfigMap'] as const) {
        for (const name of row[kind]?.(maker) ?? []) {
          const id = formatId({ group: '', kind, namespace: maker.ref.namespace, name });
          if (!products.has(id)) products.set(id, { maker, gate: row.gate ?? 'ready' });
        }
      }
    }
  }
  // Every Crossplane kind has this field.
  for (const maker of catalog.custom) {
    const target = objectAt(maker.manifest, 'spec', 'writeConnectionSecretToRef');
    const [name, namespace = maker.ref.namespace] = [textAt(target, 'name'), textAt(target, 'namespace')];
    if (name) products.set(formatId({ group: '', kind: 'Secret', namespace, name }), { maker, gate: 'ready' });
  }
  return products;
}
