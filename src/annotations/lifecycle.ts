import { isKind } from '../kube/kinds.js';
import { refOf } from '../model/id.js';
import { type Annotation, type AnnotationReader, choose, itemsOf, merge } from './reading.js';

/** A key that forbids deletes. A value that cannot be read forbids them too: a slip must not cost the object. */
export function guard(meanings: Readonly<Record<string, boolean>>): AnnotationReader {
  return (annotation) => {
    if (choose(annotation, meanings, annotation.value) ?? true) keep(annotation);
  };
}

export function keep({ key, draft }: Annotation): void {
  draft.keep = { prune: key, destroy: key };
}

/** The manifest is not applied, and the object is not deleted. */
export function leaveAlone(annotation: Annotation): void {
  keep(annotation);
  merge(annotation.draft, { mode: 'skip', skippedBy: annotation.key });
}

/** `leaveAlone` for a tool that also looks for its mark on the live object before it writes. */
export function freeze(annotation: Annotation): void {
  leaveAlone(annotation);
  annotation.draft.frozenBy = annotation.key;
}

export function fluxApplyPolicy(annotation: Annotation): void {
  const policies = { IfNotPresent: 'create-only', Ignore: 'skip', Merge: 'apply', Override: 'apply' } as const;
  const mode = choose(annotation, policies, annotation.value);
  if (mode === 'skip') freeze(annotation);
  else if (mode) merge(annotation.draft, { mode });
  // The word could be a mangled `Ignore`.
  else keep(annotation);
}

export function werfResourcePolicy(annotation: Annotation): void {
  const { key, draft, ignore } = annotation;
  const effects = {
    keep: 'keep',
    'skip-delete': 'keep',
    // kplan has one guard for both the delete of a prune and that of a replacement.
    'skip-recreate': 'keep',
    'skip-update': 'create-only',
    'skip-create': 'none',
  } as const;
  for (const word of itemsOf(annotation.value)) {
    const effect = choose(annotation, effects, word) ?? 'keep';
    if (effect === 'keep') keep(annotation);
    else if (effect === 'create-only') merge(draft, { mode: effect });
    else ignore(`${word} in ${key}`, 'kapp.k14s.io/exists waits for an object and never writes it');
  }
}

const REPLACE_HINT = 'kplan.dev/replace: "true" replaces an object when an immutable field changes';

/** Options that ask for what kplan does anyway. */
const SYNC_DEFAULTS =
  /^(serversideapply=true|prunelast=true|validate=true|applyoutofsynconly=\w+|(force|replace|skipdryrunonmissingresource)=false)$/;

export function syncOptions(annotation: Annotation): void {
  const { draft, key } = annotation;
  const options = itemsOf(annotation.value).map((option) => option.replace(/\s*=\s*/, '='));
  const lower = new Set(options.map((option) => option.toLowerCase()));
  const reruns =
    lower.has('force=true') && lower.has('replace=true') && isKind(refOf(annotation.manifest), 'Job.batch');
  if (reruns) draft.run = 'always';

  for (const option of options) {
    const [name = '', value] = option.toLowerCase().split('=');
    if (name === 'prune' || name === 'delete') {
      const keeps = choose(annotation, { false: true, confirm: true, true: false }, value ?? '') ?? true;
      if (keeps) draft.keep = { ...draft.keep, [name === 'prune' ? 'prune' : 'destroy']: key };
    } else if (!value) {
      // The word could be a mangled guard.
      if (/prune|delete/.test(name)) draft.keep = { prune: key, destroy: key };
      annotation.reject(`has "${option}", which is not an option`, 'write Name=value, split by commas');
    } else if (name === 'skipdryrunonmissingresource' && value === 'true') {
      draft.kindComesLater = true;
    } else if (!SYNC_DEFAULTS.test(option.toLowerCase())) {
      if (name !== 'force' && name !== 'replace') annotation.ignore(`${option} in ${key}`, 'it has no effect here');
      else if (!reruns) annotation.ignore(`${option} in ${key}`, REPLACE_HINT);
    }
  }
}

/** A comma inside brackets belongs to the path: `ports[53,UDP]`. */
export function ignoreFields({ value, draft, reject }: Annotation): void {
  const paths = (value.match(/(?:\[[^[\]\n]*\]|[^,\n])+/g) ?? []).map((path) => path.trim()).filter(Boolean);
  draft.ignoreFields = paths.filter((path) => {
    if (/^[^.\s[\]/]+(\.[^.\s[\]]+|\[[^\]]+\])*$/.test(path)) return true;
    reject(`has "${path}", which is not a field path`, 'write paths as the plan prints them, such as spec.replicas');
    return false;
  });
}

export function expression(field: 'readyWhen' | 'failedWhen'): AnnotationReader {
  return ({ value, draft, reject }) => {
    if (value) draft[field] = value;
    else reject('is empty', 'give a CEL expression, such as status.phase == "Ready"');
  };
}
