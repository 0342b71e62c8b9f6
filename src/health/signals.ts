import { isObject, type JsonObject, numberAt, textAt } from '../base/json.js';
import { phrase, progressing, ready, suspended } from '../kube/health.js';
import { type Condition, conditionsIn, explain, outdated } from '../kube/status.js';
import type { Health } from '../model/health.js';
import { senseOf } from './vocabulary.js';

/** What one kind of evidence says about a status, or about a part of one. Nothing when that evidence is absent. */
type Signal = (status: JsonObject, object: JsonObject) => Health | undefined;

/** One hold outweighs any number of good signs. */
export function gravest(verdicts: readonly (Health | undefined)[]): Health | undefined {
  return verdicts.find((verdict) => verdict && verdict.state !== 'ready') ?? verdicts.find(Boolean);
}

/** False in normal life: a scaler with no load, a task that has ended, an option that is off. */
const OPTIONAL = /^(Active|Running)$|Up(grade|date).*Available|Backup|Paused/;

function judge(condition: Condition): Health | undefined {
  const { type, status, reason = '' } = condition;
  const sense = senseOf(type);
  const hold = progressing(explain(condition));
  if (sense === 'bad') return status === 'True' ? hold : undefined;
  if (type === 'Progressing' && (status === 'Unknown' || senseOf(reason) === 'bad')) return hold;
  // As on a Deployment, Progressing may stay true at the end, with a reason that says so.
  if (sense === 'busy') return status === 'True' && senseOf(reason) !== 'good' ? hold : undefined;
  if (sense !== 'good' && !type.endsWith('UpToDate')) return undefined;
  if (status === 'True') return /Failed$/.test(reason) ? hold : type === 'Running' ? undefined : ready();
  return status === '' || OPTIONAL.test(type) ? undefined : hold;
}

/** Conditions of any type, by the sense of their names. Those of an older generation are left out. */
export const byConditions: Signal = (status, object) => {
  const all = conditionsIn(status);
  const current = all.filter((condition) => !outdated(object, condition.observedGeneration));
  if (current.length === 0) return outdated(object, all[0]?.observedGeneration);
  // Some controllers append and never replace, so the last of each type is the present.
  return gravest([...new Map(current.map((condition) => [condition.type, condition])).values()].map(judge));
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
  gravest(
    phasesIn(status).map((phase) => {
      const sense = senseOf(phase);
      if (sense === undefined) return undefined;
      if (sense === 'good') return ready(phase);
      return (sense === 'paused' ? suspended : progressing)(describePhase(phase, status));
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
const NOT_THE_PRESENT = /history|previous|^last|^atProvider$|^conditions$/i;

function partsOf(status: JsonObject): JsonObject[][] {
  return Object.keys(status)
    .filter((field) => !NOT_THE_PRESENT.test(field))
    .map((field) => {
      const value = status[field];
      const members = isObject(value) ? Object.values(value) : [];
      // A map from names to parts reads like a list of them.
      return (members.length > 0 && members.every(isObject) ? members : [value].flat()).filter(isObject);
    });
}

/** A part that calls its own health bad, whatever the whole says. */
export const bySickParts: Signal = (status) => {
  const health = partsOf(status)
    .flat()
    .map((part) => textAt(part, 'health') ?? '')
    .find((word) => senseOf(word) === 'bad' && !/unknown/i.test(word));
  return health ? progressing(`a part reports ${health}`) : undefined;
};

/** The parts of a status, one level down: a route's parents, a cluster's components. */
export const byParts: Signal = (status, object) => {
  const isCurrent = (part: JsonObject): boolean =>
    conditionsIn(part).some((condition) => !outdated(object, condition.observedGeneration));
  // A controller that no longer serves the object leaves its entry behind.
  const parts = partsOf(status).flatMap((group) => (group.some(isCurrent) ? group.filter(isCurrent) : group));
  const verdicts = parts.map((part) => byConditions(part, object) ?? byPhase(part, object));
  return gravest(verdicts.filter((verdict) => verdict?.state !== 'suspended'));
};
