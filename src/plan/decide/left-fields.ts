import { type FieldPath, type JsonObject, numberAt, objectAt, textAt, valueAt } from '../../base/json.js';
import { factsOf, hasTrait } from '../../ecosystems/index.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { ownersOf } from '../../kube/containment.js';
import { served } from '../../kube/discovery.js';
import { appendKey, matchFields, parseFieldPath } from '../../kube/field-path.js';
import { isKind } from '../../kube/kinds.js';
import { managersOf } from '../../kube/managed-fields.js';
import { podTemplates } from '../../kube/pod-spec.js';
import { warning } from '../../model/diagnostic.js';
import { formatId, formatKind, refOf } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import { isDeployer } from '../../ownership/adoption.js';
import { CONFIG_HASH } from '../../ownership/shape.js';
import type { PlanSettings } from '../input.js';
import type { Planning } from '../planning.js';

const WEBHOOK_FIELDS = ['webhooks[*].clientConfig.caBundle'];

/** Fields that a controller writes once it runs, such as any CA injector. */
const INJECTED: Readonly<Record<string, readonly string[]>> = {
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': WEBHOOK_FIELDS,
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': WEBHOOK_FIELDS,
  'APIService.apiregistration.k8s.io': ['spec.caBundle'],
  'CustomResourceDefinition.apiextensions.k8s.io': ['spec.conversion.webhook.clientConfig.caBundle'],
  // Found in manifests that were exported from a cluster.
  'Deployment.apps': ['metadata.annotations["deployment.kubernetes.io/revision"]'],
};

const AUTOSCALER = { group: 'autoscaling', kind: 'HorizontalPodAutoscaler' };

/** What it takes to tell which autoscalers will stand after a plan. */
type StackState = Pick<Planning, 'cluster' | 'resources' | 'byId' | 'entries'> & {
  readonly settings: Pick<PlanSettings, 'operation'>;
};

export type LeftFields = (live: JsonObject, resource?: Resource) => Promise<string[]>;

/** The fields that a controller may take over at any moment, whether or not one has yet. */
export function injectable(live: JsonObject): readonly string[] {
  const ref = refOf(live);
  return [...(INJECTED[formatKind(ref)] ?? []), ...factsOf(ref, 'drives').flat()];
}

/** Finds the paths of the fields of a live object that kplan leaves as they are. */
export function findLeftFields(planning: StackState): LeftFields {
  const scalerOf = autoscalers(planning);
  return async (live, resource) => {
    const manifest = resource?.manifest ?? live;
    const paths = [...(resource?.directives.ignoreFields ?? []), ...injected(live, manifest)];
    if (live.kind === 'ClusterRole' && manifest.aggregationRule) paths.push('rules');
    for (const { path } of podTemplates(live)) {
      const hash = [...path.slice(0, -1), 'metadata', 'annotations', CONFIG_HASH];
      if (valueAt(live, ...hash)) paths.push(formatPath(hash, live));
    }
    const replicas = numberAt(live, 'spec', 'replicas');
    const scaler = replicas === undefined ? undefined : await scalerOf(live);
    // Zero on either side is someone switching the workload off or on, which a plain autoscaler does not do.
    const switched = replicas === 0 || numberAt(manifest, 'spec', 'replicas') === 0;
    if (scaler === 'to zero' || (scaler && !switched)) paths.push('spec.replicas');
    return paths;
  };
}

function injected(live: JsonObject, manifest: JsonObject): string[] {
  return injectable(live)
    .flatMap((path) => matchFields(parseFieldPath(path), live, manifest))
    .flatMap(({ left: actual, right: wanted }) => {
      if (!actual) return [];
      const managers = managersOf(live, actual);
      if (managers.some((manager) => !isDeployer(manager))) return formatPath(actual, live);
      // Whoever put a certificate there, a placeholder in the manifest must not wipe it.
      const placeholder = actual.at(-1) === 'caBundle' && !isCertificate(wanted && textAt(manifest, ...wanted));
      return placeholder && wanted && isCertificate(textAt(live, ...actual)) ? formatPath(actual, live) : [];
    });
}

function isCertificate(encoded: string | undefined): boolean {
  return Buffer.from(encoded ?? '', 'base64').includes('-----BEGIN');
}

function formatPath(path: FieldPath, object: JsonObject): string {
  return path.reduce<string>((text, step, depth) => {
    if (typeof step === 'string') return appendKey(text, step);
    return `${text}[${textAt(object, ...path.slice(0, depth + 1), 'name') ?? step}]`;
  }, '');
}

type Scaler = 'plain' | 'to zero';

function targetOf(scaler: JsonObject): [target: string, Scaler] {
  const { kind = 'Deployment', name } = objectAt(scaler, 'spec', 'scaleTargetRef');
  const toZero = [scaler, ...ownersOf(scaler)].some((object) => hasTrait(refOf(object), 'scalesToZero'));
  return [`${kind}/${refOf(scaler).namespace}/${name}`, toZero ? 'to zero' : 'plain'];
}

/** The autoscalers that will stand after this plan: those of the input, and live ones that it does not prune. */
function autoscalers(stack: StackState): (live: JsonObject) => Promise<Scaler | undefined> {
  const { cluster, resources, byId, entries, settings } = stack;
  const stated = resources.filter(({ ref }) => isKind(ref, formatKind(AUTOSCALER)) || hasTrait(ref, 'scalesToZero'));
  const declared = new Map(stated.map(({ manifest }) => targetOf(manifest)));
  const byNamespace = new Map<string | undefined, Promise<Map<string, Scaler> | undefined>>();
  const list = async (namespace: string | undefined): Promise<Map<string, Scaler> | undefined> => {
    const kind = served(await cluster.discover(), AUTOSCALER);
    const found = kind && (await unlessForbidden(cluster.list({ ...kind, namespace }), undefined));
    const staying = (id: string): boolean => settings.operation !== 'apply' || !(entries.has(id) || byId.has(id));
    return found && new Map(found.filter((scaler) => staying(formatId(refOf(scaler)))).map(targetOf));
  };
  return async (live) => {
    const { kind, namespace, name } = refOf(live);
    const key = `${kind}/${namespace}/${name}`;
    if (declared.has(key) || !namespace) return declared.get(key);
    if (!byNamespace.has(namespace)) byNamespace.set(namespace, list(namespace));
    const found = await byNamespace.get(namespace);
    if (found) return found.get(key);
    return managersOf(live, ['spec', 'replicas']).includes('kube-controller-manager') ? 'plain' : undefined;
  };
}

/** Says so when an edit to the manifest falls on a field that is left to others, or `ignore-fields` names nothing. */
export function warnOfIdleEdits(
  resource: Resource,
  live: JsonObject,
  leave: readonly string[],
  { report }: Planning,
): void {
  const { id, manifest, directives, locate } = resource;
  for (const path of directives.ignoreFields) {
    if (matchFields(parseFieldPath(path), manifest, live).length > 0) continue;
    const source = locate(['metadata', 'annotations', 'kplan.dev/ignore-fields']);
    const message = `kplan.dev/ignore-fields names ${path}, which this object does not have`;
    report(warning('unmatched-field', message, { resource: id, source }));
  }
  const wanted = numberAt(manifest, 'spec', 'replicas');
  const isAutoscaled = leave.includes('spec.replicas') && !directives.ignoreFields.includes('spec.replicas');
  if (!isAutoscaled || wanted === undefined || wanted === numberAt(live, 'spec', 'replicas')) return;
  const hint = "remove it from the manifest, and set the autoscaler's bounds";
  const place = { resource: id, source: locate(['spec', 'replicas']), hint };
  report(warning('autoscaled', `replicas: ${wanted} is not applied, since an autoscaler drives it`, place));
}
