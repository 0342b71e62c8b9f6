// The server fills in some fields from others, and never looks at them again. An update says them outright, so that
// the object ends as a new one would.

import type { FieldPath, Json, JsonObject } from '../base/json.js';
import { canonicalJson, listAt, objectAt, objectsAt, textAt, valueAt, withValue } from '../base/json.js';
import { builtinKind } from '../kube/kinds.js';
import { managersOf } from '../kube/managed-fields.js';
import { podTemplates } from '../kube/pod-spec.js';
import { refOf } from '../model/id.js';
import { MANAGER } from './marks.js';

type Implied = readonly [path: FieldPath, value: Json];

const RULES: readonly ((body: JsonObject, live: JsonObject) => Implied[])[] = [
  serviceAccount,
  pullPolicies,
  repeatedVariables,
  policyTypes,
  ipFamilyPolicy,
  completions,
];

export function withImplied(body: JsonObject, live: JsonObject): JsonObject {
  // Almost nothing of a Pod can be changed.
  if (!builtinKind(refOf(body)) || body.kind === 'Pod') return body;
  const implied = RULES.flatMap((rule) => rule(body, live));
  return implied.reduce((object, [path, value]) => withValue(object, path, value), body);
}

/** `serviceAccount` is an old name for `serviceAccountName`, and each brings the other back. */
function serviceAccount(body: JsonObject, live: JsonObject): Implied[] {
  return podTemplates(body).flatMap(({ path, spec }) => {
    const fields = ['serviceAccountName', 'serviceAccount'].map((field) => [...path, field]);
    const name = textAt(spec, 'serviceAccount') ?? '';
    const isStale = !spec.serviceAccountName && (textAt(live, ...path, 'serviceAccountName') ?? '') !== name;
    return isStale && (fields.some((field) => isOurs(live, field)) || fields.every((field) => isDefault(live, field)))
      ? fields.map((field): Implied => [field, name])
      : [];
  });
}

function pullPolicies(body: JsonObject, live: JsonObject): Implied[] {
  const policyFor = (container: Json | undefined): string => {
    const image = textAt(container, 'image') ?? '';
    return /:latest(@|$)/.test(image) || !/[:@][^/]*$/.test(image) ? 'Always' : 'IfNotPresent';
  };
  return podTemplates(body).flatMap(({ path }) =>
    ['initContainers', 'containers'].flatMap((list) =>
      objectsAt(body, ...path, list).flatMap((container, index): Implied[] => {
        const before = objectsAt(live, ...path, list).findIndex(({ name }) => name === container.name);
        const old = [...path, list, before];
        const isStale =
          before >= 0 && !container.imagePullPolicy && policyFor(valueAt(live, ...old)) !== policyFor(container);
        return isStale && isDefault(live, [...old, 'imagePullPolicy'])
          ? [[[...path, list, index, 'imagePullPolicy'], policyFor(container)]]
          : [];
      }),
    ),
  );
}

/** Of variables with one name only the last is sent. Dropping the others from a live object would restart it for nothing. */
function repeatedVariables(body: JsonObject, live: JsonObject): Implied[] {
  return podTemplates(body).flatMap(({ path }) =>
    ['initContainers', 'containers'].flatMap((list) =>
      objectsAt(body, ...path, list).flatMap(({ name, env }, index): Implied[] => {
        const actual = objectsAt(
          objectsAt(live, ...path, list).find((container) => container.name === name),
          'env',
        );
        const last = actual.filter((item, at) => actual.findLastIndex((other) => other.name === item.name) === at);
        const isSame = last.length < actual.length && canonicalJson(last) === canonicalJson(env);
        return isSame ? [[[...path, list, index, 'env'], actual]] : [];
      }),
    ),
  );
}

function policyTypes(body: JsonObject, live: JsonObject): Implied[] {
  const path = ['spec', 'policyTypes'];
  const hasEgress = (policy: JsonObject): boolean => listAt(policy, 'spec', 'egress').length > 0;
  const types = hasEgress(body) ? ['Ingress', 'Egress'] : ['Ingress'];
  if (body.kind !== 'NetworkPolicy' || listAt(body, ...path).length > 0 || hasEgress(body) === hasEgress(live))
    return [];
  return isDefault(live, path) && String(listAt(live, ...path)) !== String(types) ? [[path, types]] : [];
}

/** The server keeps the old policy when an update has none. */
function ipFamilyPolicy(body: JsonObject, live: JsonObject): Implied[] {
  const path = ['spec', 'ipFamilyPolicy'];
  const { type, clusterIP, selector, ipFamilies } = objectAt(body, 'spec');
  if (body.kind !== 'Service' || type === 'ExternalName' || ipFamilies || valueAt(body, ...path) || !isOurs(live, path))
    return [];
  const policy = clusterIP === 'None' && !selector ? 'RequireDualStack' : 'SingleStack';
  return valueAt(live, ...path) === policy ? [] : [[path, policy]];
}

/** A Job has one completion by default only if it names no parallelism. */
function completions(body: JsonObject, live: JsonObject): Implied[] {
  const path = ['spec', 'completions'];
  const [before, after] = [objectAt(live, 'spec'), objectAt(body, 'spec')];
  const losesParallelism = before.parallelism !== undefined && after.parallelism === undefined;
  const hasNone = before.completions === undefined && after.completions === undefined;
  return body.kind === 'Job' && losesParallelism && hasNone ? [[path, 1]] : [];
}

function isOurs(live: JsonObject, path: FieldPath): boolean {
  return managersOf(live, path).includes(MANAGER);
}

function isDefault(live: JsonObject, path: FieldPath): boolean {
  return managersOf(live, path).length === 0;
}
