import { isObject, type JsonObject, numberAt, textAt } from '../base/json.js';
import { phrase, progressing, ready, suspended } from '../kube/health.js';
import { type Condition, conditionsIn, explain, outdated } from '../kube/status.js';
import type { Health } from '../model/health.js';
import { meaningOf } from './vocabulary.js';

/** What one kind of evidence says about a status, or about a part of one. Nothing when that evidence is absent. */
type Signal = (status: JsonObject, object: JsonObject) => Health | undefined;

/** The first verdict that is not `ready`, or else the first of all. */
export function worstOf(verdicts: readonly (Health | undefined)[]): Health | undefined {
  return verdicts.find((verdict) => verdict && verdict.state !== 'ready') ?? verdicts.find(Boolean);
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
export const byConditions: Signal = (status, object) => {
  const all = conditionsIn(status);
  const current = all.filter((condition) => !outdated(object, condition.observedGeneration));
  if (current.length === 0) return outdated(object, all[0]?.observedGeneration);
  // Some controllers append and never replace, so the last of each type is the current one.
  return worstOf([...new Map(current.map((condition) => [condition.type, condition])).values()].map(conditionHealth));
};

const PHASE_FIELDS = ['phase', 'state', 'status', 'health'];

/** The fields that sum a status up in a word. */
export function phasesIn(status: JsonObject): string[] {
  const plain = PHASE_FIELDS.flatMap((field) => textAt(status, field) || []);
  if (plain.length > 0) return plain;
  return Object.keys(status).flatMap((field) => (/(Phase|State|Status)$/.test(field) && textAt(status, field)) || []);
}

export function describePhase(phase: string, status: JsonObject): string {
  return phrase(phase, textAt(status, 'message') ?? textAt(status, 'reason'));
}

export const byPhase: Signal = (status) =>
  worstOf(
    phasesIn(status).map((phase) => {
      const meaning = meaningOf(phase);
      if (meaning === undefined) return undefined;
      if (meaning === 'good') return ready(phase);
      return (meaning === 'paused' ? suspended : progressing)(describePhase(phase, status));
    }),
  );

export const byFlags: Signal = (status) => {
  const error = ['error', 'errorMessage', 'failureMessage', 'failureReason']
    .map((field) => textAt(status, field) ?? textAt(status, field, 'message'))
    .find(Boolean);
  if (error) return progressing(error);
  const flag = [status.ready, status.readyToUse].find((value) => typeof value === 'boolean');
  return flag === undefined ? undefined : flag ? ready() : progressing('not ready');
};

export const byReplicas: Signal = (status, object) => {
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
export const byPartHealth: Signal = (status) => {
  const health = partsOf(status)
    .flat()
    .map((part) => textAt(part, 'health') ?? '')
    .find((word) => meaningOf(word) === 'bad' && !/unknown/i.test(word));
  return health ? progressing(`a part reports ${health}`) : undefined;
};

/** The parts of a status, one level down: a route's parents, a cluster's components. */
export const byParts: Signal = (status, object) => {
  const isCurrent = (part: JsonObject): boolean =>
    conditionsIn(part).some((condition) => !outdated(object, condition.observedGeneration));
  // A controller that no longer serves the object leaves its entry behind.
  const parts = partsOf(status).flatMap((group) => (group.some(isCurrent) ? group.filter(isCurrent) : group));
  const verdicts = parts.map((part) => byConditions(part, object) ?? byPhase(part, object));
  return worstOf(verdicts.filter((verdict) => verdict?.state !== 'suspended'));
};
