import { type JsonObject, objectAt, objectsAt, textAt, textsAt, valueAt } from '../../base/json.js';
import { matchesSelector } from '../../kube/objects.js';
import { quantity } from '../../kube/quantity.js';
import { labelsOf, nameOf } from './objects.js';

/** A node selector has the operators of a label selector, and two that compare numbers. */
function meets(values: JsonObject, requirement: JsonObject): boolean {
  const value = Number(textAt(values, textAt(requirement, 'key') ?? ''));
  const limit = Number(textsAt(requirement, 'values')[0]);
  if (requirement.operator === 'Gt') return value > limit;
  if (requirement.operator === 'Lt') return value < limit;
  return matchesSelector({ matchExpressions: [requirement] }, values);
}

function matchesNode(pod: JsonObject, node: JsonObject): boolean {
  const required = objectAt(pod, 'spec', 'affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution');
  const terms = objectsAt(required, 'nodeSelectorTerms');
  const matchesTerm = (term: JsonObject): boolean =>
    objectsAt(term, 'matchExpressions').every((requirement) => meets(labelsOf(node), requirement)) &&
    objectsAt(term, 'matchFields').every((requirement) => meets({ 'metadata.name': nameOf(node) }, requirement));
  const matchLabels = objectAt(pod, 'spec', 'nodeSelector');
  return matchesSelector({ matchLabels }, labelsOf(node)) && (terms.length === 0 || terms.some(matchesTerm));
}

function tolerates(pod: JsonObject, taint: JsonObject): boolean {
  return objectsAt(pod, 'spec', 'tolerations').some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
  );
}

/** Each pod is compared with the whole node: the requests of other pods are not counted. */
function insufficientResources(pod: JsonObject, node: JsonObject): string[] {
  const requests = (field: string): JsonObject[] =>
    objectsAt(pod, 'spec', field).map((container) => objectAt(container, 'resources', 'requests'));
  const [main, init] = [requests('containers'), requests('initContainers')];
  return [...new Set([...main, ...init].flatMap(Object.keys))].sort().filter((resource) => {
    const size = (request: JsonObject): number => quantity(textAt(request, resource));
    const wanted = Math.max(
      main.reduce((sum, request) => sum + size(request), 0),
      ...init.map(size),
    );
    return wanted > quantity(textAt(node, 'status', 'allocatable', resource));
  });
}

/** Why the node cannot take the pod, in the scheduler's words. */
export function whyUnschedulable(pod: JsonObject, node: JsonObject): string | undefined {
  const cordon = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
  if (valueAt(node, 'spec', 'unschedulable') && !tolerates(pod, cordon)) return '1 node(s) were unschedulable';
  const taint = objectsAt(node, 'spec', 'taints').find(
    (item) => item.effect !== 'PreferNoSchedule' && !tolerates(pod, item),
  );
  if (taint) return `1 node(s) had untolerated taint {${taint.key}: ${taint.value ?? ''}}`;
  if (!matchesNode(pod, node)) return "1 node(s) didn't match Pod's node affinity/selector";
  const reasons = insufficientResources(pod, node).map((resource) => `1 Insufficient ${resource}`);
  return reasons.length > 0 ? reasons.join(', ') : undefined;
}
