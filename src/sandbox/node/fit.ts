import { type JsonObject, objectAt, objectsAt, textAt, textsAt, valueAt } from '../../base/json.js';
import { hasLabels, nameOf } from './objects.js';
import { quantity } from './quantity.js';

const OPERATORS: Readonly<Record<string, (value: string | undefined, values: string[]) => boolean>> = {
  In: (value, values) => value !== undefined && values.includes(value),
  NotIn: (value, values) => value === undefined || !values.includes(value),
  Exists: (value) => value !== undefined,
  DoesNotExist: (value) => value === undefined,
  Gt: (value, [limit]) => Number(value) > Number(limit),
  Lt: (value, [limit]) => Number(value) < Number(limit),
};

function meets(values: JsonObject, requirement: JsonObject): boolean {
  const test = OPERATORS[textAt(requirement, 'operator') ?? ''];
  return test?.(textAt(values, textAt(requirement, 'key') ?? ''), textsAt(requirement, 'values')) ?? false;
}

export function matchesSelector(object: JsonObject, selector: JsonObject): boolean {
  const labels = objectAt(object, 'metadata', 'labels');
  return (
    hasLabels(object, objectAt(selector, 'matchLabels')) &&
    objectsAt(selector, 'matchExpressions').every((requirement) => meets(labels, requirement))
  );
}

function matchesNode(pod: JsonObject, node: JsonObject): boolean {
  const required = objectAt(pod, 'spec', 'affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution');
  const terms = objectsAt(required, 'nodeSelectorTerms');
  const fields = { 'metadata.name': nameOf(node) };
  const matchesTerm = (term: JsonObject): boolean =>
    matchesSelector(node, term) && objectsAt(term, 'matchFields').every((requirement) => meets(fields, requirement));
  return hasLabels(node, objectAt(pod, 'spec', 'nodeSelector')) && (terms.length === 0 || terms.some(matchesTerm));
}

function tolerates(pod: JsonObject, taint: JsonObject): boolean {
  return objectsAt(pod, 'spec', 'tolerations').some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
  );
}

/** Each pod is measured against the whole node: no pod uses anything up. */
function shortages(pod: JsonObject, node: JsonObject): string[] {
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
export function misfit(pod: JsonObject, node: JsonObject): string | undefined {
  const cordon = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
  if (valueAt(node, 'spec', 'unschedulable') && !tolerates(pod, cordon)) return '1 node(s) were unschedulable';
  const taint = objectsAt(node, 'spec', 'taints').find((it) => it.effect !== 'PreferNoSchedule' && !tolerates(pod, it));
  if (taint) return `1 node(s) had untolerated taint {${taint.key}: ${taint.value ?? ''}}`;
  if (!matchesNode(pod, node)) return "1 node(s) didn't match Pod's node affinity/selector";
  const short = shortages(pod, node).map((resource) => `1 Insufficient ${resource}`);
  return short.length > 0 ? short.join(', ') : undefined;
}
