import type { JsonObject } from '../base/json.js';
import type { Health } from '../model/health.js';
import { application, elasticsearch, gateway, helmRepository, rollout, route, subscription } from './ecosystems.js';

/** What we know of a kind beyond the conventions. An empty row says only that the kind reports status. */
export interface Row {
  /** Nothing reports on this kind, whatever its CRD declares. */
  readonly inert?: true;
  /** Conditions that must be there and be true. `A|B` takes whichever is there. */
  readonly needs?: readonly string[];
  /** Conditions that hold it back while they are true. */
  readonly faults?: readonly string[];
  /** Reasons of a false condition after which the controller stops trying. */
  readonly fatal?: readonly string[];
  /** A field of the status that decides alone, in place of the conventions. */
  readonly phase?: { readonly field: string; readonly ready: string; readonly failed?: readonly string[] };
  /** Asked first. */
  readonly special?: (object: JsonObject) => Health | undefined;
}

const INERT: Row = { inert: true };
const REPORTS: Row = {};
const READY: Row = { needs: ['Ready'] };
const MANAGED: Row = { needs: ['Ready', 'Synced'] };

/** By groups, then by kinds, each split by spaces. `*` stands for any kind, or for the first label of a group. */
export const KNOWN_KINDS: Readonly<Record<string, Readonly<Record<string, Row>>>> = {
  'cert-manager.io': {
    'Certificate Issuer ClusterIssuer': READY,
    CertificateRequest: { ...READY, fatal: ['Failed', 'Denied'] },
  },
  'trust.cert-manager.io': { Bundle: { needs: ['Synced'] } },

  'source.toolkit.fluxcd.io': {
    'Bucket GitRepository HelmChart OCIRepository': READY,
    HelmRepository: { ...READY, special: helmRepository },
  },
  'kustomize.toolkit.fluxcd.io helm.toolkit.fluxcd.io image.toolkit.fluxcd.io': { '*': READY },
  'notification.toolkit.fluxcd.io': { Receiver: READY, 'Alert Provider': INERT },

  'argoproj.io': {
    Application: { special: application },
    ApplicationSet: { needs: ['ResourcesUpToDate'] },
    'AppProject AnalysisTemplate ClusterAnalysisTemplate': INERT,
    Rollout: { special: rollout, fatal: ['ProgressDeadlineExceeded', 'RolloutAborted'] },
    'AnalysisRun Experiment': { phase: { field: 'phase', ready: 'Successful', failed: ['Failed', 'Error'] } },
    Workflow: { phase: { field: 'phase', ready: 'Succeeded', failed: ['Failed', 'Error'] } },
  },

  'pkg.crossplane.io': {
    'Configuration Function Provider': { needs: ['Installed', 'Healthy'] },
    'DeploymentRuntimeConfig ImageConfig': INERT,
  },
  'apiextensions.crossplane.io': {
    CompositeResourceDefinition: { needs: ['Established'] },
    'Composition EnvironmentConfig': INERT,
  },
  '*.aws.crossplane.io *.azure.crossplane.io *.gcp.crossplane.io': { '*': MANAGED },
  '*.aws.upbound.io *.azure.upbound.io *.gcp.upbound.io': { '*': MANAGED },
  '*.aws.m.upbound.io *.azure.m.upbound.io *.gcp.m.upbound.io': { '*': MANAGED },
  'helm.crossplane.io kubernetes.crossplane.io': { 'Object Release': MANAGED, ProviderConfig: INERT },

  'cluster.x-k8s.io': {
    'Cluster Machine': { needs: ['Available|Ready'] },
    'MachineDeployment MachinePool MachineSet': REPORTS,
  },
  'controlplane.cluster.x-k8s.io': { KubeadmControlPlane: { needs: ['Available|Ready'] } },

  'gateway.networking.k8s.io': {
    GatewayClass: { needs: ['Accepted'] },
    Gateway: { needs: ['Accepted', 'Programmed'], special: gateway },
    'GRPCRoute HTTPRoute TCPRoute TLSRoute UDPRoute': { special: route },
    ReferenceGrant: INERT,
  },

  'external-secrets.io': { 'ClusterExternalSecret ClusterSecretStore ExternalSecret PushSecret SecretStore': READY },
  'bitnami.com': { SealedSecret: { needs: ['Synced'] } },

  'monitoring.coreos.com': {
    'Alertmanager Prometheus PrometheusAgent ThanosRuler': { needs: ['Available', 'Reconciled'] },
    'AlertmanagerConfig PodMonitor Probe PrometheusRule ScrapeConfig ServiceMonitor': INERT,
  },

  'postgresql.cnpg.io': {
    Cluster: READY,
    Backup: { phase: { field: 'phase', ready: 'completed', failed: ['failed'] } },
    'Database Publication Subscription': { phase: { field: 'applied', ready: 'true' } },
    'ClusterImageCatalog ImageCatalog': INERT,
  },

  'keda.sh': {
    'ScaledJob ScaledObject': { ...READY, faults: ['Fallback'] },
    'ClusterTriggerAuthentication TriggerAuthentication': INERT,
  },

  'kafka.strimzi.io': {
    'Kafka KafkaBridge KafkaConnect KafkaConnector KafkaMirrorMaker2 KafkaTopic KafkaUser': READY,
    KafkaNodePool: INERT,
  },

  'rabbitmq.com': {
    RabbitmqCluster: { needs: ['AllReplicasReady', 'ClusterAvailable'] },
    'Binding Exchange Federation Permission Policy Queue Shovel User Vhost': READY,
  },

  'serving.knative.dev': { 'Configuration DomainMapping Revision Route Service': READY },
  'eventing.knative.dev': { 'Broker Trigger': READY },
  'messaging.knative.dev sources.knative.dev operator.knative.dev': { '*': READY },

  'operators.coreos.com': {
    Subscription: { special: subscription },
    CatalogSource: { phase: { field: 'connectionState.lastObservedState', ready: 'READY' } },
    ClusterServiceVersion: { phase: { field: 'phase', ready: 'Succeeded' } },
    InstallPlan: { phase: { field: 'phase', ready: 'Complete', failed: ['Failed'] } },
  },
  'olm.operatorframework.io': { ClusterCatalog: { needs: ['Serving'] }, ClusterExtension: { needs: ['Installed'] } },

  'elasticsearch.k8s.elastic.co': { Elasticsearch: { special: elasticsearch } },
  '*.k8s.elastic.co': {
    'Agent ApmServer Beat EnterpriseSearch Kibana': { phase: { field: 'health', ready: 'green' } },
  },
};
