import { isObject, type JsonObject, numberAt, objectAt, textAt, valueAt } from '../base/json.js';
import { failed, phrase, progressing, ready, suspended } from '../kube/health.js';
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
import { meaningOf } from './vocabulary.js';

/** What one kind of evidence says about a status, or about a part of one. Nothing when that evidence is absent. */
type Signal = (status: JsonObject, object: JsonObject) => Health | undefined;

/** The first verdict that is not `ready`, or else the first of all. */
function worstOf(verdicts: readonly (Health | undefined)[]): Health | undefined {
  return verdicts.find((verdict) => verdict && verdict.state !== 'ready') ?? verdicts.find(Boolean);
}

/** The conditions of a status, or of a part of one, that were not written for an older generation. */
export function currentConditions(object: JsonObject, status: unknown = object.status): Condition[] {
  return conditionsIn(status).filter((condition) => !outdated(object, condition.observedGeneration));
}

/** False in normal life: a scaler with no load, a task that has ended, an option that is off. */
const OPTIONAL = /^(Active|Running)$|Up(grade|date).*Available|Backup|Paused/;

function conditionHealth(condition: Condition): Health | undefined {
  const { type, status, reason = '' } = condition;
  const meaning = meaningOf(type);
  const waiting = progressing(explain(condition));
  if (meaning === 'bad') return status === 'True' ? waiting : undefined;
  if (type === 'Progressing' && (status === 'Unknown' || meaningOf(reason) === 'bad')) return waiting;
  // As on a Deployment, Progressing may stay true at the end, with a reason that says so.
  if (meaning === 'busy') return status === 'True' && meaningOf(reason) !== 'good' ? waiting : undefined;
  if (meaning !== 'good' && !type.endsWith('UpToDate')) return undefined;
  if (status === 'True') return /Failed$/.test(reason) ? waiting : type === 'Running' ? undefined : ready();
  return status === '' || OPTIONAL.test(type) ? undefined : waiting;
}

/** Conditions of any type, by the meaning of the words in it. Those of an older generation are left out. */
const byConditions: Signal = (status, object) => {
  const current = currentConditions(object, status);
  if (current.length === 0) return outdated(object, conditionsIn(status)[0]?.observedGeneration);
  // Some controllers append and never replace, so the last of each type is the current one.
  return worstOf([...new Map(current.map((condition) => [condition.type, condition])).values()].map(conditionHealth));
};

const PHASE_FIELDS = ['phase', 'state', 'status', 'health'];

/** The fields that sum a status up in a word. */
function phasesIn(status: JsonObject): string[] {
  const plain = PHASE_FIELDS.flatMap((field) => textAt(status, field) || []);
  if (plain.length > 0) return plain;
  return Object.keys(status).flatMap((field) => (/(Phase|State|Status)$/.test(field) && textAt(status, field)) || []);
}

export function describePhase(phase: string, status: JsonObject): string {
  return phrase(phase, textAt(status, 'message') ?? textAt(status, 'reason'));
}

const byPhase: Signal = (status) =>
  worstOf(
    phasesIn(status).map((phase) => {
      const meaning = meaningOf(phase);
      if (meaning === undefined) return undefined;
      if (meaning === 'good') return ready(phase);
      return (meaning === 'paused' ? suspended : progressing)(describePhase(phase, status));
    }),
  );

const byFlags: Signal = (status) => {
  const error = ['error', 'errorMessage', 'failureMessage', 'failureReason']
    .map((field) => textAt(status, field) ?? textAt(status, field, 'message'))
    .find(Boolean);
  if (error) return progressing(error);
  const flag = [status.ready, status.readyToUse].find((value) => typeof value === 'boolean');
  return flag === undefined ? undefined : flag ? ready() : progressing('not ready');
};

const byReplicas: Signal = (status, object) => {
  const want = numberAt(object, 'spec', 'replicas') ?? numberAt(status, 'replicas');
  const updated = numberAt(status, 'updatedReplicas');
  // `replicas` alone only serves the scale subresource; next to other counts, a missing ready count is a zero.
  const counted = updated !== undefined || status.unavailableReplicas !== undefined;
  const have = numberAt(status, 'readyReplicas') ?? numberAt(status, 'availableReplicas') ?? (counted ? 0 : undefined);
  if (want === undefined || have === undefined) return undefined;
  if (have < want) return progressing(`${have}/${want} ready`);
  if (updated !== undefined && updated < want) return progressing(`${updated}/${want} updated`);
  return ready(`${want}/${want} ready`);
};

/** Parts that tell of earlier runs, or mirror a cloud resource in its provider's own words. */
const IGNORED_PARTS = /history|previous|^last|^atProvider$|^conditions$/i;

function partsOf(status: JsonObject): JsonObject[][] {
  return Object.keys(status)
    .filter((field) => !IGNORED_PARTS.test(field))
    .map((field) => {
      const value = status[field];
      const members = isObject(value) ? Object.values(value) : [];
      // A map from names to parts reads like a list of them.
      return (members.length > 0 && members.every(isObject) ? members : [value].flat()).filter(isObject);
    });
}

/** A component whose own `health` field is bad, whatever the rest of the status says. */
const byPartHealth: Signal = (status) => {
  const health = partsOf(status)
    .flat()
    .map((part) => textAt(part, 'health') ?? '')
    .find((word) => meaningOf(word) === 'bad' && !/unknown/i.test(word));
  return health ? progressing(`a part reports ${health}`) : undefined;
};

/** The parts of a status, one level down: a route's parents, a cluster's components. */
const byParts: Signal = (status, object) => {
  const isCurrent = (part: JsonObject): boolean => currentConditions(object, part).length > 0;
  // A controller that no longer serves the object leaves its entry behind.
  const parts = partsOf(status).flatMap((group) => (group.some(isCurrent) ? group.filter(isCurrent) : group));
  const verdicts = parts.map((part) => byConditions(part, object) ?? byPhase(part, object));
  return worstOf(verdicts.filter((verdict) => verdict?.state !== 'suspended'));
};

/** A suspended controller writes no status, so the spec is read first. */
function suspension(object: JsonObject): Health | undefined {
  const field = ['suspend', 'suspended', 'paused', 'pause'].find((key) => valueAt(object, 'spec', key) === true);
  return field ? suspended(field.startsWith('pause') ? 'paused' : 'suspended') : undefined;
}

/** Conditions that overrule Ready=True: the old state still serves, and the spec has not been carried out. */
const OVERRIDES_READY = /^(Synced|Reconciled)=False$|^(Reconciling|Degraded|\w*Updating|\w*Upgrading)=True$/;
const PAUSES = /^(Reconciliation)?(Paused|Suspended)$|hibernat/i;
const END_TIMES = ['completionTime', 'completionTimestamp', 'completedAt', 'finishedAt', 'terminationTime'];

/** The first current condition whose `Type=Status` fits a pattern. */
function conditionMatching(object: JsonObject, pattern: RegExp): Condition | undefined {
  return currentConditions(object).find(({ type, status }) => pattern.test(`${type}=${status}`));
}

/** A failure that no retry will follow. */
function terminalFailure(object: JsonObject): Health | undefined {
  const status = objectAt(object, 'status');
  const ended = END_TIMES.some((field) => textAt(status, field));
  const verdict = conditionMatching(object, /^(Failed=True|Succeeded=False)$/);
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
  const stalled = conditionMatching(object, /^Stalled=True$/);
  if (stalled) return failed(explain(stalled));
  const paused = currentConditions(object).find(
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
  const override = conditionMatching(object, OVERRIDES_READY);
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
  const signals = [byConditions, byPhase, byFlags, byReplicas, byPartHealth];
  const verdict = worstOf(signals.map((signal) => signal(status, object))) ?? byParts(status, object);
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
