import { type FieldPath, isObject, type JsonObject, objectAt, objectsAt, valueAt, withValue } from '../../base/json.js';
import { ApiError, type FieldCause, faultOf, isAnswer } from '../../kube/api-error.js';
import { matchFields, parseFieldPath } from '../../kube/field-path.js';
import { managersOf, stepFor } from '../../kube/managed-fields.js';
import { mergePatch, overwritten } from '../../kube/merge-patch.js';
import { addressOf } from '../../kube/objects.js';
import { proveReplacement } from '../../kube/replacement.js';
import type { ClusterReader, Write, Written } from '../../model/cluster.js';
import type { Overwrite } from '../../model/work.js';
import { CLIENT_SIDE } from '../../ownership/adoption.js';
import { MANAGER } from '../../ownership/marks.js';

/** What the server says would come of applying a body. */
export type Preview =
  | (Written & { readonly type: 'accepted'; readonly overwrite?: readonly Overwrite[] })
  /** The update is refused for `causes`, and a new object would be accepted. */
  | { readonly type: 'replace'; readonly object?: JsonObject; readonly causes: readonly FieldCause[] }
  | { readonly type: 'refused'; readonly error: ApiError };

/** With no `live` object there is nothing to compare, so only the result's metadata is fetched. */
export async function preview(
  cluster: ClusterReader,
  body: JsonObject,
  live: JsonObject | undefined,
  replaceable: boolean,
): Promise<Preview> {
  const result = await attempt(cluster, { verb: 'apply', manifest: body }, !live);
  if (!(result instanceof ApiError)) return { type: 'accepted', ...result };
  // A policy that forbids an update answers 422 too, and is not to be got round by a delete.
  const forbidden = faultOf(result) === 'denied' && !/immutable/i.test(result.message);
  if (!live || result.status !== 422 || forbidden) return { type: 'refused', error: result };
  const inPlace = await previewOverwrite(cluster, body, live, result.causes);
  if (inPlace || !replaceable) return inPlace ?? { type: 'refused', error: result };
  // Invalid does not mean immutable: only if a new object would be accepted is the old one at fault.
  const fresh = await previewFresh(cluster, body);
  return fresh.type === 'replace' ? { ...fresh, causes: result.causes } : fresh;
}

/** For an object that is made anew whatever the server thinks of an update. */
export async function previewFresh(cluster: ClusterReader, body: JsonObject): Promise<Preview> {
  try {
    return { type: 'replace', object: await proveReplacement(cluster, body), causes: [] };
  } catch (error) {
    if (isAnswer(error)) return { type: 'refused', error };
    throw error;
  }
}

/**
 * An apply leaves alone the fields that nobody owns, so a default such as `rollingUpdate` stays when the manifest
 * moves to `type: Recreate`, and the result is invalid. A patch can clear it and switch the type in one write.
 */
async function previewOverwrite(
  cluster: ClusterReader,
  body: JsonObject,
  live: JsonObject,
  causes: readonly FieldCause[],
): Promise<Preview | undefined> {
  const overwrite = causes.flatMap((cause) => leftover(cause, body, live) ?? []);
  if (overwrite.length === 0) return undefined;
  const patch = mergePatch(live, overwritten(live, body, overwrite));
  const patched = await attempt(cluster, { verb: 'patch', address: addressOf(live), patch });
  if (patched instanceof ApiError) return undefined;
  const rest = await attempt(cluster, { verb: 'apply', manifest: copyParts(overwrite, live, body) });
  if (rest instanceof ApiError) return undefined;
  return { type: 'accepted', ...rest, object: copyParts(overwrite, patched.object, rest.object), overwrite };
}

/** The live field that the manifest lacks and that a cause complains of, or else its siblings in a one-of. */
function leftover({ field, message }: FieldCause, body: JsonObject, live: JsonObject): Overwrite | undefined {
  const steps = parseFieldPath(field);
  const key = steps.pop() ?? '';
  const [match] = matchFields(steps, live, body);
  if (!match?.left || steps.length === 0 || /immutable/.test(message)) return undefined;
  const wanted = match.right ? objectAt(body, ...match.right) : {};
  const unwanted = Object.entries(objectAt(live, ...match.left)).filter(([name]) => wanted[name] == null);
  const oneOf = steps.length > 1 && /more than|only one|may not be specified when/.test(message);
  const clear = unwanted.filter(([name, value]) => name === key || (oneOf && (isObject(value) || name === 'value')));
  if (clear.length === 0) return undefined;
  return { path: field.slice(0, -key.length - 1), clear: clear.map(([name]) => name) };
}

function copyParts(parts: readonly Overwrite[], from: JsonObject, into: JsonObject): JsonObject {
  return parts
    .flatMap(({ path }) => matchFields(parseFieldPath(path), from, into))
    .reduce(
      (result, { left, right }) => (left && right ? withValue(result, right, valueAt(from, ...left)) : result),
      into,
    );
}

/**
 * What an adopted object becomes once the fields that only `kubectl apply` holds are kplan's, and so go. Those
 * include defaults, which come back: a second dry run lets the server say which.
 */
export async function afterMigration(
  cluster: ClusterReader,
  applied: JsonObject,
  live: JsonObject,
): Promise<JsonObject> {
  const dropped: FieldPath[] = [];
  const collect = (fields: JsonObject, path: FieldPath): void => {
    for (const member of Object.keys(fields)) {
      const step = member === '.' ? undefined : stepFor(member, valueAt(applied, ...path));
      if (step === undefined) continue;
      const managers = managersOf(applied, [...path, step]);
      if (managers.every((manager) => manager === CLIENT_SIDE)) dropped.push([...path, step]);
      else collect(objectAt(fields, member), [...path, step]);
    }
  };
  const entry = objectsAt(applied, 'metadata', 'managedFields').find(({ manager }) => manager === CLIENT_SIDE);
  collect(objectAt(entry, 'fieldsV1'), []);
  if (dropped.length === 0) return applied;
  // From the back, so that removing an item of a list does not move those still to come.
  const order = (path: FieldPath): string => path.map((step) => String(step).padStart(8)).join();
  dropped.sort((a, b) => (order(a) < order(b) ? 1 : -1));
  const stripped = dropped.reduce((object, path) => withValue(object, path, undefined), applied);
  const patch = withValue(mergePatch(live, stripped), ['metadata', 'managedFields'], undefined);
  const result = await attempt(cluster, { verb: 'patch', address: addressOf(live), patch });
  return result instanceof ApiError ? stripped : result.object;
}

/** Without the server's word, only what the manifest sets, or kplan set before, is known to change. */
export function isOursToChange(path: string, at: FieldPath | undefined, body: JsonObject, live: JsonObject): boolean {
  const set = matchFields(parseFieldPath(path), body, {}).length > 0;
  return set || (at !== undefined && managersOf(live, at, true).includes(MANAGER));
}

async function attempt(cluster: ClusterReader, write: Write, metadataOnly = false): Promise<Written | ApiError> {
  try {
    return await cluster.dryRun(write, { metadataOnly });
  } catch (error) {
    if (isAnswer(error)) return error;
    throw error;
  }
}
