import type { Gate } from '../dependency.js';
import { formatId } from '../id.js';
import type { GroupRule, Mention } from '../intent.js';
import { itemsOf, type Reader, type Reading } from './reading.js';

function mention(reading: Reading, target: string, gate: Gate = 'ready'): Mention {
  return { target, gate, annotation: reading.key, source: reading.source() };
}

const TYPED_ID = /^([^/\s]+\/){0,2}[^/]+$/;

export function ids(field: 'dependsOn' | 'notDependsOn'): Reader {
  return (reading) => {
    const mentions = itemsOf(reading.value).flatMap((item) => {
      if (TYPED_ID.test(item)) return mention(reading, item);
      reading.reject(`has "${item}", which is not an id`, 'write Kind/name or Kind/namespace/name, split by commas');
      return [];
    });
    reading.draft[field] = [...reading.draft[field], ...mentions];
  };
}

const KPT_ID = /^([^/\s]*)\/(?:namespaces\/([^/\s]+)\/)?([^/\s]+)\/([^/]+)$/;

export function kptDependsOn(reading: Reading): void {
  const mentions = itemsOf(reading.value).flatMap((item) => {
    const [, group = '', namespace, kind, name] = KPT_ID.exec(item) ?? [];
    if (kind && name) return mention(reading, formatId({ group, kind, namespace, name }));
    reading.reject(
      `has "${item}", which is not an object reference`,
      'write group/Kind/name or group/namespaces/NAMESPACE/Kind/name; the core group is empty',
    );
    return [];
  });
  reading.draft.dependsOn = [...reading.draft.dependsOn, ...mentions];
}

export function werfDependency(reading: Reading): void {
  const pairs = itemsOf(reading.value).map((item) => item.split('=').map((part) => part.trim()));
  const { state, kind, name, namespace, group = '' }: Record<string, string | undefined> = Object.fromEntries(pairs);
  if (!kind || !name || (state !== 'ready' && state !== 'present') || pairs.some((pair) => pair.length !== 2)) {
    reading.reject(
      `cannot be "${reading.value}"`,
      'write state=ready|present,kind=KIND,name=NAME[,namespace=…,group=…]',
    );
    return;
  }
  const target = mention(reading, formatId({ group, kind, namespace, name }), state === 'ready' ? 'ready' : 'exists');
  reading.draft.dependsOn = [...reading.draft.dependsOn, target];
}

export function kappGroup({ value, draft, reject }: Reading): void {
  if (/^\S+$/.test(value)) draft.groups = [...draft.groups, value];
  else reject(`cannot be "${value}"`, 'give the name of one group');
}

const KAPP_RULE = /^(upsert|delete)\s+(before|after)\s+(upserting|deleting)\s+(\S+)$/;

export function kappRule({ value, draft, source, reject }: Reading): void {
  const [, action, order, groupAction, group] = KAPP_RULE.exec(value) ?? [];
  if (group)
    draft.groupRules = [...draft.groupRules, { action, order, groupAction, group, source: source() } as GroupRule];
  else reject(`cannot be "${value}"`, 'write four words: upsert|delete before|after upserting|deleting GROUP');
}

export function wave({ value, draft, reject }: Reading): void {
  // `+ 0` turns -0 into 0.
  if (/^[+-]?\d{1,15}$/.test(value)) draft.wave = Number(value) + 0;
  else reject(`cannot be "${value}"`, 'give a whole number in quotes, such as "-1"');
}
