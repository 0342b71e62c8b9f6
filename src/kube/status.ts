import { type JsonObject, numberAt, objectsAt, textAt, valueAt } from '../base/json.js';
import type { Health } from '../model/health.js';
import { phrase, progressing } from './health.js';

export interface Condition {
  readonly type: string;
  /** `True`, `False`, `Unknown` or a controller's own word; empty when it gives none. */
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
}

/** The conditions of a status, or of a part of one such as a route's parent. */
export function conditionsIn(status: unknown): Condition[] {
  return objectsAt(status, 'conditions').map((entry) => ({
    type: textAt(entry, 'type') ?? '',
    status: truthOf(entry.status),
    reason: textAt(entry, 'reason'),
    message: textAt(entry, 'message'),
    // Controllers that do not track generations write 0.
    observedGeneration: numberAt(entry, 'observedGeneration') || undefined,
  }));
}

function truthOf(status: unknown): string {
  const text = typeof status === 'string' || typeof status === 'boolean' ? String(status) : '';
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The condition of a type, if it has the given status. */
export function conditionOf(object: JsonObject, type: string, status?: string): Condition | undefined {
  const found = conditionsIn(object.status).findLast((condition) => condition.type === type);
  return status === undefined || found?.status === status ? found : undefined;
}

/** `Reason: message`, or `Type=Status` for a condition that gives neither. */
export function explain({ type, status, reason, message }: Condition): string {
  return phrase(reason, message) || (status ? `${type}=${status}` : type);
}

/** `status.observedGeneration`. Argo Rollouts writes it as a string. */
export function observedGeneration(object: JsonObject): number | undefined {
  const value = valueAt(object, 'status', 'observedGeneration');
  return typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : numberAt(value);
}

/** The wait for a newer status, if one written for the generation `observed` is out of date. */
export function outdated(object: JsonObject, observed: number | undefined): Health | undefined {
  const generation = numberAt(object, 'metadata', 'generation');
  if (observed === undefined || generation === undefined || observed >= generation) return undefined;
  const stale = observed > 0 ? `status is for generation ${observed}; ` : '';
  return progressing(`${stale}waiting for its controller to see generation ${generation}`);
}

/** The wait for a newer status, if nothing in this one is stamped with the object's generation. */
export function outdatedStatus(object: JsonObject): Health | undefined {
  let newest = observedGeneration(object);
  for (const { observedGeneration: stamp } of conditionsIn(object.status)) {
    if (stamp !== undefined && (newest === undefined || stamp > newest)) newest = stamp;
  }
  return outdated(object, newest);
}
