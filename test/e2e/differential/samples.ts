import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';

function read(name: string, group: string) {
  const text = readFileSync(join(import.meta.dirname, 'samples', `${name}.yaml`), 'utf8');
  return JSON.parse(JSON.stringify(parse(text.replaceAll('GROUP', group), { merge: true, maxAliasCount: -1 })));
}

/** The CRD of the custom samples. */
export const widgetDefinition = (group: string) => read('widgets', group);

const withMetadata = (sample, defaults) => ({ ...sample, metadata: { ...defaults, ...sample.metadata } });
const NAMESPACED = { name: 'NAME', namespace: 'LANE' };

/** The objects in `samples/`. `group` is that of the custom ones. */
export function writtenSamples(group: string) {
  const namespaced = [...read('workloads', group), ...read('namespaced', group)];
  return [...namespaced.map((sample) => withMetadata(sample, NAMESPACED)), ...read('cluster', group)];
}

const NOWHERE = { 'example.com/pool': 'none' };
const idle = ({ spec }) => Object.assign(spec, { replicas: 0 });
const suspended = ({ spec }) => Object.assign(spec, { suspend: true, ttlSecondsAfterFinished: undefined });
const harmless = () => {};

/** The kinds that are drawn from real projects, and what keeps each from affecting the rest of the cluster. */
const MAKE_INERT = {
  Deployment: idle,
  StatefulSet: idle,
  DaemonSet: ({ spec }) => Object.assign(spec.template.spec, { nodeSelector: NOWHERE }),
  Job: suspended,
  CronJob: suspended,
  Service: ({ spec }) => {
    if (spec.clusterIP !== 'None') delete spec.clusterIP;
    for (const port of spec.ports ?? []) delete port.nodePort;
  },
  HorizontalPodAutoscaler: harmless,
  PodDisruptionBudget: harmless,
  Ingress: harmless,
  NetworkPolicy: harmless,
  ConfigMap: harmless,
  Secret: harmless,
  ServiceAccount: harmless,
  Role: harmless,
  RoleBinding: (binding) => Object.assign(binding.roleRef, { name: 'absent' }),
  ClusterRole: (role) => {
    role.metadata = { name: 'NAME-LANE' };
    delete role.aggregationRule;
  },
};

/** Keys that name an owner, make the object a hook, or ask the cluster for something. */
const INSTRUCTION = /helm\.sh\/|argoproj\.io\/|managed-by|kubernetes\.io\/service-account/;
const withoutInstructions = (map) =>
  map ? Object.fromEntries(Object.entries(map).filter(([key]) => !INSTRUCTION.test(key))) : undefined;

/** Larger objects would together outgrow a Helm release. */
const MAX_BYTES = 12_000;

/** Real projects' objects of built-in kinds, from the corpus in `root`. */
export function corpusSamples(root: string) {
  const files = ['stacks', 'installs']
    .flatMap((top) => readdirSync(join(root, top), { recursive: true }).map((name) => join(root, top, `${name}`)))
    .filter((file) => /\.ya?ml$/.test(file))
    .sort();
  return files
    .flatMap((file) => readFileSync(file, 'utf8').split(/^---.*$/m))
    .filter((text) => text.length < MAX_BYTES)
    .flatMap((text) => parseAllDocuments(text, { version: '1.1', uniqueKeys: false, logLevel: 'silent' }))
    .map((document) => document.toJS())
    .filter(
      (object) => Object.hasOwn(MAKE_INERT, object?.kind) && /^(\w+\/|.*\.k8s\.io\/)?v\d$/.test(object.apiVersion),
    )
    .filter(({ type }) => type !== 'kubernetes.io/service-account-token')
    .map(({ metadata: { labels, annotations }, status: _, ...rest }) => {
      const metadata = {
        ...NAMESPACED,
        labels: withoutInstructions(labels),
        annotations: withoutInstructions(annotations),
      };
      const sample = { ...rest, metadata };
      MAKE_INERT[sample.kind](sample);
      return JSON.parse(JSON.stringify(sample));
    });
}
