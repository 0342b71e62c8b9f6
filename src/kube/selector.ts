import { type JsonObject, objectAt, objectsAt, textAt, textsAt, valueAt } from '../base/json.js';

/** Whether labels satisfy a `{matchLabels, matchExpressions}` selector. An empty one matches everything. */
export function matchesSelector(labelSelector: JsonObject, labels: JsonObject): boolean {
  return (
    Object.entries(objectAt(labelSelector, 'matchLabels')).every(([key, value]) => textAt(labels, key) === value) &&
    objectsAt(labelSelector, 'matchExpressions').every((expression) => {
      const value = textAt(labels, textAt(expression, 'key') ?? '');
      const listed = value !== undefined && textsAt(expression, 'values').includes(value);
      const holds = { In: listed, NotIn: !listed, Exists: value !== undefined, DoesNotExist: value === undefined };
      return valueAt(holds, textAt(expression, 'operator') ?? '') === true;
    })
  );
}
