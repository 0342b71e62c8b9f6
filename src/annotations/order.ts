import type { Gate } from '../model/dependency.js';
import type { GroupRule, Mention } from '../model/directives.js';
import { formatId } from '../model/id.js';
import { type Annotation, type AnnotationReader, itemsOf } from './reading.js';

function mention(annotation: Annotation, target: string, gate: Gate = 'ready'): Mention {
  return { target, gate, annotation: annotation.key, source: annotation.source() };
}

const TYPED_ID = /^([^/\s]+\/){0,2}[^/]+$/;

export function ids(field: 'dependsOn' | 'notDependsOn'): AnnotationReader {
  return (annotation) => {
    const mentions = itemsOf(annotation.value).flatMap((item) => {
      if (TYPED_ID.test(item)) return mention(annotation, item);
      annotation.reject(`has "${item}", which is not an id`, 'write Kind/name or Kind/namespace/name, split by commas');
      return [];
    });
    annotation.draft[field] = [...annotation.draft[field], ...mentions];
  };
}

const KPT_ID = /^([^/\s]*)\/(?:namespaces\/([^/\s]+)\/)?([^/\s]+)\/([^/]+)$/;

export function kptDependsOn(annotation: Annotation): void {
  const mentions = itemsOf(annotation.value).flatMap((item) => {
    const [, group = '', namespace, kind, name] = KPT_ID.exec(item) ?? [];
    if (kind && name) return mention(annotation, formatId({ group, kind, namespace, name }));
    annotation.reject(
      `has "${item}", which is not an object reference`,
      'write group/Kind/name or group/namespaces/NAMESPACE/Kind/name; the core group is empty',
    );
    return [];
  });
  annotation.draft.dependsOn = [...annotation.draft.dependsOn, ...mentions];
}

export function werfDependency(annotation: Annotation): void {
  const pairs = itemsOf(annotation.value).map((item) => item.split('=').map((part) => part.trim()));
  const { state, kind, name, namespace, group = '' }: Record<string, string | undefined> = Object.fromEntries(pairs);
  if (!kind || !name || (state !== 'ready' && state !== 'present') || pairs.some((pair) => pair.length !== 2)) {
    annotation.reject(
      `cannot be "${annotation.value}"`,
      'write state=ready|present,kind=KIND,name=NAME[,namespace=…,group=…]',
    );
    return;
  }
  const target = mention(
    annotation,
    formatId({ group, kind, namespace, name }),
    state === 'ready' ? 'ready' : 'exists',
  );
  annotation.draft.dependsOn = [...annotation.draft.dependsOn, target];
}

export function kappGroup({ value, draft, reject }: Annotation): void {
  if (/^\S+$/.test(value)) draft.groups = [...draft.groups, value];
  else reject(`cannot be "${value}"`, 'give the name of one group');
}

const KAPP_RULE = /^(upsert|delete)\s+(before|after)\s+(upserting|deleting)\s+(\S+)$/;

export function kappRule({ value, draft, source, reject }: Annotation): void {
  const [, action, order, groupAction, group] = KAPP_RULE.exec(value) ?? [];
  if (group)
    draft.groupRules = [...draft.groupRules, { action, order, groupAction, group, source: source() } as GroupRule];
  else reject(`cannot be "${value}"`, 'write four words: upsert|delete before|after upserting|deleting GROUP');
}

export function wave({ value, draft, reject }: Annotation): void {
  // `+ 0` turns -0 into 0.
  if (/^[+-]?\d{1,15}$/.test(value)) draft.wave = Number(value) + 0;
  else reject(`cannot be "${value}"`, 'give a whole number in quotes, such as "-1"');
}
