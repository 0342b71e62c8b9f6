import jsonPatch, { type Operation } from 'fast-json-patch';
import { isObject, type Json, type JsonObject, parseJson, stringifyJson, textAt, valueAt } from '../../base/json.js';
import { failure } from '../../model/diagnostic.js';
import { formatId, refOf } from '../../model/id.js';
import type { Document } from '../../model/resource.js';

const OPS = ['add', 'remove', 'replace', 'move', 'copy', 'test'];

/** By the name of the library's error. Its message is never shown, since it quotes the whole object. */
const CAUSES: Readonly<Record<string, string>> = {
  OPERATION_PATH_INVALID: 'a path must start with "/"',
  OPERATION_FROM_REQUIRED: 'it needs "from"',
  OPERATION_VALUE_REQUIRED: 'it needs "value"',
  OPERATION_FROM_UNRESOLVABLE: 'there is nothing at "from"',
  OPERATION_PATH_CANNOT_ADD: 'its parent is missing',
  OPERATION_PATH_ILLEGAL_ARRAY_INDEX: 'an item of a list is named by its index, or by "-"',
  OPERATION_VALUE_OUT_OF_BOUNDS: 'the index is past the end of the list',
  TEST_OPERATION_FAILED: 'the value there is another',
};

/** Applies RFC 6902 operations to a copy of the object. */
export function applyOperations(
  object: JsonObject,
  operations: readonly Json[],
  locate: Document['locate'],
): JsonObject {
  return operations.reduce<JsonObject>((current, operation, index) => {
    const [op = '', path] = [textAt(operation, 'op'), textAt(operation, 'path')];
    const source = locate([index]);
    if (!OPS.includes(op) || path === undefined) {
      const hint = `op is one of ${OPS.join(', ')}; a strategic merge patch is a mapping, not a list`;
      throw failure('invalid-patch', 'an operation of a JSON patch needs "op" and "path"', { source, hint });
    }
    let cause = 'it leaves no object';
    try {
      // Kustomize lets `replace` set a key that is missing.
      const adds = op === 'replace' && isObject(parentOf(current, path));
      const step = { ...(copyOf(operation) as JsonObject), op: adds ? 'add' : op } as Operation;
      const { newDocument } = jsonPatch.applyOperation(copyOf(current), step, true);
      if (isObject(newDocument)) return newDocument;
    } catch (error) {
      cause = CAUSES[(error as Error).name] ?? 'there is no such path';
    }
    const hint = /\/(?:annotations|labels|matchLabels|nodeSelector)\/.*\//.test(path)
      ? 'write a "/" within a key as "~1"'
      : undefined;
    throw failure('patch-failed', `cannot ${op} ${path} in ${formatId(refOf(object))}: ${cause}`, { source, hint });
  }, object);
}

function parentOf(root: Json, pointer: string): Json | undefined {
  const steps = pointer.split('/').slice(1, -1).map(jsonPatch.unescapePathComponent);
  return steps.reduce<Json | undefined>((node, step) => valueAt(node, isObject(node) ? step : Number(step)), root);
}

/** Through text, since YAML aliases share nodes and the library changes them in place. */
function copyOf(value: Json): Json {
  return parseJson(stringifyJson(value));
}
