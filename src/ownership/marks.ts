import { createHash } from 'node:crypto';
import { type JsonObject, objectAt, textAt } from '../base/json.js';
import { managersOf } from '../kube/managed-fields.js';
import type { StackKey } from '../model/record.js';

export const PART_OF = 'applyset.kubernetes.io/part-of';
/** `namespace/name` of the owning stack, since the ApplySet label is a hash that cannot be traced back. */
export const STACK_ANNOTATION = 'kplan.dev/stack';

/** The name of the stack's record and of its lock. */
export function recordName(stack: StackKey): string {
  return `kplan.${stack.name}`;
}

export function applySetId(name: string, namespace: string): string {
  return `applyset-${createHash('sha256').update(`${name}.${namespace}.Secret.`).digest('base64url')}-v1`;
}

/** What marks an object as a member of one stack. */
export interface Marks {
  readonly label: string;
  readonly annotation: string;
}

export function marksOf(stack: StackKey): Marks {
  return { label: applySetId(recordName(stack), stack.namespace), annotation: `${stack.namespace}/${stack.name}` };
}

export function stamp(manifest: JsonObject, { label, annotation }: Marks): JsonObject {
  const metadata = objectAt(manifest, 'metadata');
  const labels = { ...objectAt(metadata, 'labels'), [PART_OF]: label };
  const annotations = { ...objectAt(metadata, 'annotations'), [STACK_ANNOTATION]: annotation };
  return { ...manifest, metadata: { ...metadata, labels, annotations } };
}

export function partOf(live: JsonObject): string | undefined {
  return textAt(live, 'metadata', 'labels', PART_OF);
}

/** Controllers copy labels onto their children, so the label counts only if kplan itself set it. */
export function stampedByUs(live: JsonObject, marks: Marks): boolean {
  return partOf(live) === marks.label && managersOf(live, ['metadata', 'labels', PART_OF]).includes(MANAGER);
}

/** The field manager of everything that kplan writes. */
export const MANAGER = 'kplan';
