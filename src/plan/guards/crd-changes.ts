import { isList, type Json, type JsonObject, objectAt, objectsAt, textsAt, valueAt } from '../../base/json.js';
import { definedKinds } from '../../ecosystems/index.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { served } from '../../kube/discovery.js';
import { problem, warning } from '../../model/diagnostic.js';
import { formatId, refOf } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Planning } from '../planning.js';

/** Flags a CRD update that the server will refuse for a stored version, or that would strip fields from objects. */
export async function checkCrdUpdate(resource: Resource, live: JsonObject, planning: Planning): Promise<boolean> {
  const { cluster, byId, report } = planning;
  const place = { resource: resource.id, source: resource.locate(['spec', 'versions']) };
  const versions = objectsAt(resource.manifest, 'spec', 'versions');
  const dropped = textsAt(live, 'status', 'storedVersions').filter(
    (stored) => !versions.some(({ name }) => name === stored),
  );
  if (dropped.length > 0) {
    const hint =
      'keep the version with `served: false` until its objects are rewritten and it is removed from status.storedVersions';
    const message = `drops version ${dropped.join(', ')}, in which objects may still be stored`;
    report(problem('stored-version', message, { ...place, hint }));
    return false;
  }
  const [kind] = definedKinds(live);
  for (const old of objectsAt(live, 'spec', 'versions')) {
    const next = versions.find(({ name }) => name === old.name);
    const lost = next ? droppedFields(schemaOf(old), schemaOf(next), []) : [];
    if (!kind || lost.length === 0 || old.served === false || !served(await cluster.discover(), kind)) continue;
    const objects = await unlessForbidden(
      cluster.list({ apiVersion: `${kind.group}/${old.name}`, kind: kind.kind }),
      [],
    );
    for (const path of lost) {
      // An object of the input is judged by what it is about to become.
      const users = objects.filter((object) => has(byId.get(formatId(refOf(object)))?.manifest ?? object, path));
      if (users.length === 0) continue;
      const details = users.slice(0, 10).map((object) => ({ text: formatId(refOf(object)) }));
      const message = `drops the field ${path.join('.').replaceAll('.*', '[]')} from ${old.name}, and objects that set it will lose it`;
      report(warning('field-in-use', message, { ...place, details }));
    }
  }
  return true;
}

function schemaOf(version: JsonObject): JsonObject {
  return objectAt(version, 'schema', 'openAPIV3Schema');
}

/** `*` stands for the items of a list or the values of a map. */
function droppedFields(old: JsonObject, next: JsonObject, path: readonly string[]): string[][] {
  if (next['x-kubernetes-preserve-unknown-fields'] || path[0] === 'status' || path[0] === 'metadata') return [];
  const named = Object.keys(objectAt(old, 'properties')).flatMap((key) => {
    if (valueAt(next, 'properties', key))
      return droppedFields(objectAt(old, 'properties', key), objectAt(next, 'properties', key), [...path, key]);
    return next.additionalProperties || (path.length === 0 && /^(apiVersion|kind|metadata|status)$/.test(key))
      ? []
      : [[...path, key]];
  });
  const members = ['items', 'additionalProperties'].filter((key) => old[key] && next[key]);
  return [
    ...named,
    ...members.flatMap((key) => droppedFields(objectAt(old, key), objectAt(next, key), [...path, '*'])),
  ];
}

function has(value: Json | undefined, [step, ...rest]: readonly string[]): boolean {
  if (step === undefined || value == null) return value != null;
  if (step !== '*') return has(valueAt(value, step), rest);
  return (isList(value) ? value : Object.values(objectAt(value))).some((member) => has(member, rest));
}
