import { type JsonObject, numberAt, objectAt, textAt, valueAt } from '../base/json.js';
import { failed, progressing, ready, suspended } from '../kube/health.js';
import {
  type Condition,
  conditionOf,
  conditionsIn,
  explain,
  observedGeneration,
  outdated,
  outdatedStatus,
} from '../kube/status.js';
import type { Health } from '../model/health.js';
import {
  byConditions,
  byFlags,
  byPartHealth,
  byParts,
  byPhase,
  byReplicas,
  describePhase,
  phasesIn,
  worstOf,
} from './signals.js';

/** A suspended controller writes no status, so the spec is read first. */
function suspension(object: JsonObject): Health | undefined {
  const field = ['suspend', 'suspended', 'paused', 'pause'].find((key) => valueAt(object, 'spec', key) === true);
  return field ? suspended(field.startsWith('pause') ? 'paused' : 'suspended') : undefined;
}

/** The conditions that were not written for an older generation. */
export function currentConditions(object: JsonObject): Condition[] {
  return conditionsIn(object.status).filter((condition) => !outdated(object, condition.observedGeneration));
}

/** Conditions that overrule Ready=True: the old state still serves, and the spec has not been carried out. */
const OVERRIDES_READY = /^(Synced|Reconciled)=False$|^(Reconciling|Degraded|\w*Updating|\w*Upgrading)=True$/;
const PAUSES = /^(Reconciliation)?(Paused|Suspended)$|hibernat/i;
const END_TIMES = ['completionTime', 'completionTimestamp', 'completedAt', 'finishedAt', 'terminationTime'];

/** A failure that no retry will follow. */
function terminalFailure(object: JsonObject): Health | undefined {
  const status = objectAt(object, 'status');
  const conditions = currentConditions(object);
  const ended = END_TIMES.some((field) => textAt(status, field));
  const verdict = conditions.find(({ type, status }) =>
    ['Failed=True', 'Succeeded=False'].includes(`${type}=${status}`),
  );
  if (ended && verdict) return failed(explain(verdict));
  // With no stamp, the phase may be left from the very spec that this generation repairs.
  const current = observedGeneration(object) !== undefined || (numberAt(object, 'metadata', 'generation') ?? 1) <= 1;
  const phase = phasesIn(status).find((word) => (ended ? /^(failed|error)$/i : /^failed$/i).test(word));
  return phase && (ended || (current && !conditionOf(object, 'Ready')))
    ? failed(describePhase(phase, status))
    : undefined;
}

/** Conditions by which a controller says that it has stopped: for good, or because it was told to. */
function stalledOrPaused(object: JsonObject): Health | undefined {
  const conditions = currentConditions(object);
  const stalled = conditions.find(({ type, status }) => type === 'Stalled' && status === 'True');
  if (stalled) return failed(explain(stalled));
  const paused = conditions.find(
    ({ type, status, reason }) => (status === 'True' && PAUSES.test(type)) || reason === 'ReconcilePaused',
  );
  return paused && suspended(explain(paused));
}

function byReady(object: JsonObject, main: Condition): Health {
  const stale = outdated(object, main.observedGeneration);
  if (stale) return stale;
  const status = objectAt(object, 'status');
  const phase = byPhase(status, object);
  if (phase?.state === 'suspended') return phase;
  // As on a Pod, Ready goes back to false when the work is done.
  if (/^(Succeeded|Completed?)$/.test(textAt(status, 'phase') ?? '') && !main.reason?.match(/fail|error/i))
    return ready('complete');
  const override = currentConditions(object).find(({ type, status }) => OVERRIDES_READY.test(`${type}=${status}`));
  if (main.status !== 'True') return progressing(explain(override?.status === 'False' ? override : main));
  if (override) return progressing(explain(override));
  return phase?.state === 'progressing' ? phase : ready();
}

/** What the status shows, short of failure. A Ready condition, where there is one, decides. */
export function byStatus(object: JsonObject): Health {
  const status = objectAt(object, 'status');
  const main = conditionOf(object, 'Ready');
  if (main?.status) return byReady(object, main);
  const replicas = byReplicas(status, object);
  if (replicas && numberAt(object, 'spec', 'replicas') === 0) return replicas;
  const verdict =
    worstOf([
      byConditions(status, object),
      byPhase(status, object),
      byFlags(status, object),
      replicas,
      byPartHealth(status, object),
    ]) ?? byParts(status, object);
  const [phase] = phasesIn(status);
  return verdict ?? { state: 'unknown', message: phase ?? 'reports no health' };
}

/**
 * Judges by `check` only a status that is about this generation. A controller such as Flux stamps its conditions
 * at once and the status itself only when it is done, so until then the conditions can hold back but not pass.
 */
export function whenCurrent(object: JsonObject, check: () => Health): Health {
  const early = suspension(object) ?? outdatedStatus(object);
  if (early) return early;
  const health = stalledOrPaused(object) ?? check();
  const passes = health.state === 'ready' || health.state === 'unknown';
  return (passes ? outdated(object, observedGeneration(object)) : undefined) ?? health;
}

/** The health of a custom kind that we know nothing about. */
export function byConventions(object: JsonObject): Health {
  return whenCurrent(object, () => terminalFailure(object) ?? byStatus(object));
}
