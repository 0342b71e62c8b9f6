import { type JsonObject, objectsAt, textAt } from '../base/json.js';
import { versionOf } from '../kube/objects.js';
import { MANAGER, type Marks, PART_OF, partOf, STACK_ANNOTATION } from './marks.js';
import { otherSet } from './owner.js';

/**
 * The merge patch that takes one stack's marks off an object, and drops kplan's claim on its fields. With that claim
 * the next server-side apply would conflict on each field that it changes, and could remove none. Undefined if the
 * object has neither mark.
 */
export function handOverPatch(live: JsonObject, marks: Marks): JsonObject | undefined {
  const hasLabel = partOf(live) === marks.label;
  const hasAnnotation = textAt(live, 'metadata', 'annotations', STACK_ANNOTATION) === marks.annotation;
  if (!hasLabel && !hasAnnotation) return undefined;
  return {
    metadata: {
      resourceVersion: versionOf(live),
      ...(hasLabel ? { labels: { [PART_OF]: null } } : {}),
      ...(hasAnnotation ? { annotations: { [STACK_ANNOTATION]: null } } : {}),
      // All stacks write as one field manager, so the claim may be the new owner's.
      ...(otherSet(live, marks) ? {} : { managedFields: otherManagers(live) }),
    },
  };
}

/**
 * If no manager is left, the server gives every field to `before-first-apply` at the next apply, which then conflicts
 * with that. So one entry stays, with a claim on an annotation that does not exist.
 */
function otherManagers(live: JsonObject): JsonObject[] {
  const others = objectsAt(live, 'metadata', 'managedFields').filter(({ manager }) => manager !== MANAGER);
  const fieldsV1 = { 'f:metadata': { 'f:annotations': { 'f:kplan.dev/forgotten': {} } } };
  const empty = { manager: MANAGER, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
  return others.length > 0 ? others : [empty];
}
