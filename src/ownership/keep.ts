import { readDirectives } from '../annotations/index.js';
import type { JsonObject } from '../base/json.js';
import type { Entry } from '../model/record.js';

/** The annotation, on the live object or in the record, that forbids this operation to delete the object. */
export function keepGuard(
  live: JsonObject,
  entry: Entry | undefined,
  operation: 'apply' | 'destroy',
): string | undefined {
  const occasion = operation === 'apply' ? 'prune' : 'destroy';
  return entry?.keep?.[occasion] ?? readDirectives(live, () => ({ file: '', line: 0 })).directives.keep[occasion];
}
