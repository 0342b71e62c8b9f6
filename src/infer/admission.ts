import { groupBy, memoize } from '../base/collections.js';
import { type JsonObject, objectAt, objectsAt, textAt, textsAt } from '../base/json.js';
import { isKind } from '../kube/kinds.js';
import { matchesSelector } from '../kube/objects.js';
import type { Resource } from '../model/resource.js';
import type { Context } from './context.js';
import { covers } from './workloads/rbac.js';

export const WEBHOOK_CONFIGURATIONS = [
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
];

/** Finds the resources whose writes, or whose pods, the server sends to a webhook. `matchConditions` count as met. */
export function admissionMatcher({ catalog, workloads }: Context): (webhook: JsonObject) => Set<Resource> {
  const labelsOf = (resource: Resource | undefined): JsonObject => objectAt(resource?.manifest, 'metadata', 'labels');
  const namespaceLabels = memoize((name: string) => ({
    ...labelsOf(catalog.find('Namespace', undefined, name)),
    'kubernetes.io/metadata.name': name,
  }));
  // The server never sends webhook configurations to a webhook.
  const kinds = [...catalog.byKind].filter(([kind]) => !WEBHOOK_CONFIGURATIONS.includes(kind));
  const pods = groupBy(workloads, ({ resource }) => resource.ref.namespace);

  return (webhook) => {
    const rules = objectsAt(webhook, 'rules').filter((rule) => covers(textsAt(rule, 'operations'), 'CREATE', 'UPDATE'));
    const watches = (group: string, plural: string, namespaced: boolean): boolean =>
      rules.some(
        (rule) =>
          covers(textsAt(rule, 'apiGroups'), group) &&
          covers(textsAt(rule, 'resources'), plural, '*/*') &&
          textAt(rule, 'scope') !== (namespaced ? 'Cluster' : 'Namespaced'),
      );
    const inScope = memoize(
      (namespace: string | undefined) =>
        namespace === undefined || matchesSelector(objectAt(webhook, 'namespaceSelector'), namespaceLabels(namespace)),
    );
    const selects = (labels: JsonObject): boolean => matchesSelector(objectAt(webhook, 'objectSelector'), labels);

    const matched = new Set<Resource>();
    for (const [, resources] of kinds) {
      const example = resources[0]?.ref;
      if (!example || !watches(example.group, catalog.plural(example), example.namespace !== undefined)) continue;
      for (const resource of resources) {
        const { ref } = resource;
        if (inScope(isKind(ref, 'Namespace') ? ref.name : ref.namespace) && selects(labelsOf(resource)))
          matched.add(resource);
      }
    }
    for (const [namespace, templates] of watches('', 'pods', true) ? pods : []) {
      for (const { resource, labels } of inScope(namespace) ? templates : [])
        if (selects(labels)) matched.add(resource);
    }
    return matched;
  };
}
