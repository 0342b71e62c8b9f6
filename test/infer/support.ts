import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { inferGraph } from '../../src/infer/index.js';
import { identify, parseDocuments } from '../../src/load/index.js';

const API_VERSIONS = {
  'apps/v1': 'Deployment DaemonSet StatefulSet',
  'batch/v1': 'Job CronJob',
  'rbac.authorization.k8s.io/v1': 'Role RoleBinding ClusterRole ClusterRoleBinding',
  'networking.k8s.io/v1': 'Ingress IngressClass',
  'storage.k8s.io/v1': 'StorageClass',
  'scheduling.k8s.io/v1': 'PriorityClass',
  'apiextensions.k8s.io/v1': 'CustomResourceDefinition',
  'apiregistration.k8s.io/v1': 'APIService',
  'admissionregistration.k8s.io/v1':
    'ValidatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding',
  'cert-manager.io/v1': 'Certificate Issuer',
  'a.test/v1': 'Kettle Stove',
};

/** `id` is `Kind/name` or `Kind/namespace/name`. */
export function object(id, { annotations, labels, ...body } = {}) {
  const [kind, ...place] = id.split('/');
  const apiVersion = Object.keys(API_VERSIONS).find((key) => API_VERSIONS[key].split(' ').includes(kind)) ?? 'v1';
  return { apiVersion, kind, metadata: { name: place.at(-1), namespace: place.at(-2), annotations, labels }, ...body };
}

/** Its pods have the label `app` and a ServiceAccount, both called after it. */
export function workload(id, { env = {}, pod, annotations, app, ...container } = {}) {
  const name = id.split('/').at(-1);
  const variables = Object.entries(env).map(([key, value]) =>
    typeof value === 'string' ? { name: key, value } : { name: key, valueFrom: value },
  );
  const spec = { serviceAccountName: name, containers: [{ name: 'main', env: variables, ...container }], ...pod };
  return object(id, { annotations, spec: { template: { metadata: { labels: { app: app ?? name } }, spec } } });
}

/** A Deployment and its Service. */
export function server(name, options = {}, service = {}) {
  const selector = { app: name.split('/').at(-1) };
  return [
    workload(`Deployment/${name}`, options),
    object(`Service/${name}`, { spec: { selector, ports: [{ port: 5432 }], ...service } }),
  ];
}

/** Each rule is `verbs group resources [names]`, with commas inside and `core` for the empty group. */
export function rights(account, ...rules) {
  const parsed = rules.map((rule) => {
    const [verbs, apiGroups, resources, resourceNames] = rule
      .split(' ')
      .map((part) => part.replace('core', '').split(','));
    return { verbs, apiGroups, resources, resourceNames };
  });
  return [
    object(`ClusterRole/${account}`, { rules: parsed }),
    object(`ClusterRoleBinding/${account}`, {
      roleRef: { kind: 'ClusterRole', name: account },
      subjects: [{ kind: 'ServiceAccount', name: account, namespace: 'shop' }],
    }),
  ];
}

export function kettleCrd(spec = {}, annotations = undefined) {
  const names = { kind: 'Kettle', plural: 'kettles', shortNames: ['kt'] };
  return object('CustomResourceDefinition/kettles', {
    annotations,
    spec: { group: 'a.test', scope: 'Namespaced', names, ...spec },
  });
}

export const mounts = (secretName, optional = undefined) => ({
  pod: { volumes: [{ name: 'v', secret: { secretName, optional } }] },
});

export function load(text, namespace = 'shop') {
  const parsed = parseDocuments(text, 'in.yaml');
  const { resources, diagnostics } = identify(parsed.documents, { namespace });
  expect([...parsed.diagnostics, ...diagnostics]).toEqual([]);
  return resources;
}

export const yamlOf = (objects) =>
  objects
    .flat(2)
    .map((one) => stringify(one, { aliasDuplicateObjects: false }))
    .join('---\n');
export const graphOf = (...objects) => inferGraph(load(yamlOf(objects)));
export const fixture = (name, namespace) =>
  inferGraph(load(readFileSync(new URL(`fixtures/${name}.yaml`, import.meta.url)), namespace));

export const short = (id) => id.replace(/^(\w+)[^/]*\/(?:.*\/)?/, '$1/');

/** `A -> B` where A waits for the health of B, and `A ~> B` where only for its write. */
export function arrows(edges, rule = undefined) {
  return edges
    .filter((edge) => !rule || edge.rule === rule)
    .map(
      ({ dependent, prerequisite, gate }) =>
        `${short(dependent)} ${gate === 'ready' ? '->' : '~>'} ${short(prerequisite)}`,
    );
}

/** One string a level. */
export function order({ nodes }) {
  const levels = [];
  for (const { id, level, type } of nodes)
    if (type !== 'barrier') levels[level - 1] = [...(levels[level - 1] ?? []), short(id)];
  return levels.map((level) => level.join(' '));
}
