import type { FieldPath, JsonObject } from '../base/json.js';
import { valueAt, withValue } from '../base/json.js';
import { ApiError, answerTo } from '../kube/api-error.js';
import { locateCause } from '../kube/field-path.js';
import { unknownFieldsIn } from '../kube/refusal.js';
import type { ClusterReader } from '../model/cluster.js';

/** What the server has refused of a body, and that `kubectl apply` would have let it drop. */
export interface Omissions {
  readonly nulls: readonly FieldPath[];
  readonly unknown: readonly FieldPath[];
}

/** Sends a body, and again without the nulls that its schema forbids and, if `lenient`, without its unknown fields. */
export async function sendOmitting<T>(
  cluster: ClusterReader,
  first: JsonObject,
  lenient: boolean,
  send: (body: JsonObject) => Promise<T>,
): Promise<Omissions & { readonly body: JsonObject; readonly result: T | ApiError }> {
  const [nulls, unknown]: [FieldPath[], FieldPath[]] = [[], []];
  for (let body = first; ; body = omit(first, [...nulls, ...unknown])) {
    const result = await answerTo(send(body));
    if (!(result instanceof ApiError)) return { body, nulls, unknown, result };
    const forbidden = result.causes
      .map(({ field }) => locateCause(field, body))
      .filter((path) => isNullField(body, path));
    const strange = lenient && namesUnknownField(result) ? await unknownFields(cluster, body) : [];
    if (forbidden.length + strange.length === 0) return { body, nulls, unknown, result };
    nulls.push(...forbidden);
    unknown.push(...strange);
  }
}

export function namesUnknownField(error: unknown): boolean {
  return error instanceof ApiError && /field not declared in schema|unknown field "/.test(error.message);
}

export function omit(body: JsonObject, paths: readonly FieldPath[]): JsonObject {
  return paths.reduce((rest, path) => withValue(rest, path, undefined), body);
}

function isNullField(body: JsonObject, path: FieldPath): boolean {
  return typeof path.at(-1) === 'string' && valueAt(body, ...path) === null;
}

/** An apply names only the first of a map, and a create all of them, before it looks whether the object exists. */
async function unknownFields(cluster: ClusterReader, manifest: JsonObject): Promise<FieldPath[]> {
  const result = await answerTo(cluster.dryRun({ verb: 'create', manifest }));
  const fields = result instanceof ApiError ? unknownFieldsIn(result) : [];
  return fields.flatMap((field) => {
    const path = locateCause(field, manifest);
    const last = path.at(-1);
    return typeof last === 'string' && field.endsWith(last) ? [path] : [];
  });
}
