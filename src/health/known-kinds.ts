import { type JsonObject, objectAt, valueAt } from '../base/json.js';
import type { KindHealth } from '../ecosystems/format.js';
import { factsOf } from '../ecosystems/index.js';
import { failed, progressing, ready } from '../kube/health.js';
import { conditionOf, explain, outdated } from '../kube/status.js';
import { EXISTS_MESSAGE, type Health } from '../model/health.js';
import { type GroupKind, refOf } from '../model/id.js';
import { byStatus, currentConditions, describePhase, whenCurrent } from './conventions.js';

type Phase = NonNullable<KindHealth['phase']>;

function byField(object: JsonObject, { field, ready: good, failed: bad = [] }: Phase): Health {
  const value = valueAt(object, 'status', ...field.split('.'));
  if (typeof value !== 'string' && typeof value !== 'boolean') return progressing(`waiting for status.${field}`);
  const phase = typeof value === 'string' ? value : `${value ? '' : 'not '}${field}`;
  if (String(value) === good) return ready(phase);
  return (bad.includes(phase) ? failed : progressing)(describePhase(phase, objectAt(object, 'status')));
}

function unmet(object: JsonObject, need: string): Health | undefined {
  const types = need.split('|');
  const condition = types.map((type) => conditionOf(object, type)).find(Boolean);
  if (!condition) return progressing(`waiting for the condition ${types.join(' or ')}`);
  const stale = outdated(object, condition.observedGeneration);
  return stale ?? (condition.status === 'True' ? undefined : progressing(explain(condition)));
}

function byKnownStatus(object: JsonObject, known: KindHealth): Health {
  if (Object.keys(objectAt(object, 'status')).length === 0) return { state: 'unknown', message: 'no status yet' };
  if (known.phase) return byField(object, known.phase);
  const conditions = currentConditions(object);
  const fatal = conditions.find(
    ({ status, reason = '' }) => status === 'False' && known.fatalReasons?.includes(reason),
  );
  if (fatal) return failed(explain(fatal));
  const health = byStatus(object);
  if (health.state !== 'ready' && health.state !== 'unknown') return health;
  const fault = conditions.find(({ type, status }) => status === 'True' && known.blockingConditions?.includes(type));
  if (fault) return progressing(explain(fault));
  if (known.conditions) return known.conditions.map((need) => unmet(object, need)).find(Boolean) ?? ready();
  return health.state === 'ready' ? health : progressing(health.message);
}

/** The health of a custom kind that `ecosystems/` knows. */
export function byKnownKind(object: JsonObject): Health | undefined {
  const [known] = factsOf(refOf(object), 'health');
  if (known === 'exists') return ready(EXISTS_MESSAGE);
  return known && (known.check?.(object) ?? whenCurrent(object, () => byKnownStatus(object, known)));
}

/** Whether a controller is known to write this kind's status, so that `unknown` means "not yet". */
export function reportsStatus(groupKind: GroupKind): boolean {
  return factsOf(groupKind, 'health').some((known) => known !== 'exists');
}
