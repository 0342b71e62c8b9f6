import { type JsonObject, objectAt, valueAt } from '../base/json.js';
import type { Health } from '../model/health.js';
import type { GroupKind } from '../model/id.js';
import { byStatus, currentConditions, whenCurrent } from './conventions.js';
import { KNOWN_KINDS, type Row } from './known-kinds.js';
import { describePhase } from './signals.js';
import { conditionOf, explain, outdated } from './status.js';
import { type Check, failed, progressing, ready } from './verdict.js';

let rows: Map<string, Row> | undefined;

function rowOf({ group, kind }: GroupKind): Row | undefined {
  rows ??= new Map(
    Object.entries(KNOWN_KINDS).flatMap(([groups, byKinds]) =>
      Object.entries(byKinds).flatMap(([kinds, row]) =>
        groups.split(' ').flatMap((each) => kinds.split(' ').map((name) => [`${each}/${name}`, row] as const)),
      ),
    ),
  );
  const family = group.replace(/^[^.]+/, '*');
  const keys = [`${group}/${kind}`, `${group}/*`, `${family}/${kind}`, `${family}/*`];
  return keys.map((key) => rows?.get(key)).find(Boolean);
}

function byField(object: JsonObject, { field, ready: good, failed: bad = [] }: NonNullable<Row['phase']>): Health {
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

function byRow(object: JsonObject, row: Row): Health {
  if (Object.keys(objectAt(object, 'status')).length === 0) return { state: 'unknown', message: 'no status yet' };
  if (row.phase) return byField(object, row.phase);
  const conditions = currentConditions(object);
  const fatal = conditions.find(({ status, reason = '' }) => status === 'False' && row.fatal?.includes(reason));
  if (fatal) return failed(explain(fatal));
  const health = byStatus(object);
  if (health.state !== 'ready' && health.state !== 'unknown') return health;
  const fault = conditions.find(({ type, status }) => status === 'True' && row.faults?.includes(type));
  if (fault) return progressing(explain(fault));
  if (row.needs) return row.needs.map((need) => unmet(object, need)).find(Boolean) ?? ready();
  return health.state === 'ready' ? health : progressing(health.message);
}

/** The check for a well-known custom kind. */
export function tableCheck(groupKind: GroupKind): Check | undefined {
  const row = rowOf(groupKind);
  if (!row) return undefined;
  if (row.inert) return () => ready('exists');
  return (object) => row.special?.(object) ?? whenCurrent(object, () => byRow(object, row));
}

/** Whether the table knows that a controller writes this kind's status, so that `unknown` means "not yet". */
export function reportsStatus(groupKind: GroupKind): boolean {
  const row = rowOf(groupKind);
  return row !== undefined && !row.inert;
}
