import { isKind } from '../kube/kinds.js';
import { refOf } from '../model/id.js';
import { type Annotation, type AnnotationReader, choose, itemsOf } from './reading.js';

/** A key that forbids deletes. A value that cannot be read forbids them too: a slip must not cost the object. */
export function guard(meanings: Readonly<Record<string, boolean>>): AnnotationReader {
  return (annotation) => {
    if (choose(annotation, meanings, annotation.value) ?? true)
      annotation.draft.keep = { prune: annotation.key, destroy: annotation.key };
  };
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
