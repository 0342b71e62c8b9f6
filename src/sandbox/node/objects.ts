import { type JsonObject, objectAt, textAt } from '../../base/json.js';

export const NODE_NAME = 'sandbox';

export function nameOf(object: JsonObject): string {
  return textAt(object, 'metadata', 'name') ?? '';
}

export function namespaceOf(object: JsonObject): string {
  return textAt(object, 'metadata', 'namespace') ?? '';
}

/** `namespace/name`, or the name alone for an object that has no namespace. */
export function keyOf(object: JsonObject): string {
  return namespaceOf(object) ? `${namespaceOf(object)}/${nameOf(object)}` : nameOf(object);
}

export function annotationOf(object: JsonObject | undefined, key: string): string | undefined {
  return textAt(object, 'metadata', 'annotations', key);
}

export function labelsOf(object: JsonObject): JsonObject {
  return objectAt(object, 'metadata', 'labels');
}

/** The URL path of a namespaced object. */
export function pathOf(plural: string, key: string, root = '/api/v1'): string {
  const [namespace = '', name = ''] = key.split('/').map(encodeURIComponent);
  return `${root}/namespaces/${namespace}/${plural}/${name}`;
}

/** A time as the API writes it, in whole seconds. */
export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}
