import type { Gate } from '../model/dependency.js';
import type { GroupRule } from '../model/directives.js';
import { formatId } from '../model/id.js';
import { type Annotation, type AnnotationReader, itemsOf } from './reading.js';

type MentionField = 'dependsOn' | 'notDependsOn';

function mention({ key, draft, source }: Annotation, field: MentionField, target: string, gate: Gate = 'ready'): void {
  draft[field] = [...draft[field], { target, gate, annotation: key, source: source() }];
}

const TYPED_ID = /^([^/\s]+\/){0,2}[^/]+$/;

export function ids(field: MentionField): AnnotationReader {
  const hint = 'write Kind/name or Kind/namespace/name, split by commas';
  return (annotation) => {
    for (const item of itemsOf(annotation.value)) {
      if (TYPED_ID.test(item)) mention(annotation, field, item);
      else annotation.reject(`has "${item}", which is not an id`, hint);
    }
  };
}

const KPT_ID = /^([^/\s]*)\/(?:namespaces\/([^/\s]+)\/)?([^/\s]+)\/([^/]+)$/;

export function kptDependsOn(annotation: Annotation): void {
  const hint = 'write group/Kind/name or group/namespaces/NAMESPACE/Kind/name; the core group is empty';
  for (const item of itemsOf(annotation.value)) {
    const [, group = '', namespace, kind, name] = KPT_ID.exec(item) ?? [];
    if (kind && name) mention(annotation, 'dependsOn', formatId({ group, kind, namespace, name }));
    else annotation.reject(`has "${item}", which is not an object reference`, hint);
  }
}

export function werfDependency(annotation: Annotation): void {
  const { value, reject } = annotation;
  const pairs = itemsOf(value).map((item) => item.split('=').map((part) => part.trim()));
  const { state, kind, name, namespace, group = '' }: Record<string, string | undefined> = Object.fromEntries(pairs);
  const gate = state === 'ready' ? 'ready' : state === 'present' ? 'exists' : undefined;
  if (kind && name && gate && pairs.every((pair) => pair.length === 2))
    mention(annotation, 'dependsOn', formatId({ group, kind, namespace, name }), gate);
  else reject(`cannot be "${value}"`, 'write state=ready|present,kind=KIND,name=NAME[,namespace=…,group=…]');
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
