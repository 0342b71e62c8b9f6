import { readIntent } from './annotations.js';
import type { JsonObject } from './json.js';
import type { Entry } from './record.js';

/** The annotation, on the live object or in the record, that forbids this operation to delete the object. */
export function keepGuard(
  live: JsonObject,
  entry: Entry | undefined,
  operation: 'apply' | 'destroy',
): string | undefined {
  const occasion = operation === 'apply' ? 'prune' : 'destroy';
  return entry?.keep?.[occasion] ?? readIntent(live, () => ({ file: '', line: 0 })).intent.keep[occasion];
}
