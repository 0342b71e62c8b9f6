import { hashOf, type JsonObject, objectAt, textAt, valueAt, withValue } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import type { Health } from '../../model/health.js';
import type { Entry } from '../../model/record.js';
import type { Resource } from '../../model/resource.js';
import type { Note } from '../notes.js';

/** What a Job's past says about running it now. With no verdict it is planned like any other object. */
export type JobVerdict = { readonly run: boolean; readonly note: Note } | undefined;

/** Whether the object runs to completion once, so that its success is remembered. */
export function isOneShot(resource: Resource | undefined): boolean {
  if (!resource) return false;
  const { ref, manifest } = resource;
  const policy = textAt(manifest, 'spec', 'restartPolicy');
  return (
    isKind(ref, 'Job.batch') ||
    (isKind(ref, 'Pod') && textAt(manifest, 'metadata', 'name') === undefined && policy !== 'Always')
  );
}

/** kplan's own annotations say when to run a Job, not what it does, so changing them does not run it again. */
export function jobHash(salt: string, manifest: JsonObject): string {
  const annotations = Object.entries(objectAt(manifest, 'metadata', 'annotations'));
  const others = annotations.filter(([key]) => !key.startsWith('kplan.dev/'));
  return hashOf(salt, withValue(manifest, ['metadata', 'annotations'], Object.fromEntries(others)));
}

interface JobFacts {
  readonly resource: Resource;
  readonly entry: Entry | undefined;
  readonly hash: string;
  /** Of the live Job, if there is one. */
  readonly health: Health | undefined;
  /** Why something else wants it run again. */
  readonly trigger: Note | undefined;
}

export function judgeJob({ resource, entry, hash, health, trigger }: JobFacts): JobVerdict {
  const { run } = resource.directives;
  const remembered = entry?.succeeded;
  if (health?.state === 'failed') return { run: true, note: { cause: 'job-failed' } };
  if (run === 'once' && remembered) return { run: false, note: { cause: 'job-runs-once' } };
  if (!remembered && !health) return undefined;
  if (run === 'always') return { run: true, note: { cause: 'job-runs-always' } };
  if (trigger && run !== 'once') return { run: true, note: trigger };
  // Until a queued Job has finished it is edited in place, even if a run that did not wait has counted it as done.
  if (health && health.state !== 'ready' && valueAt(resource.manifest, 'spec', 'suspend') === true) return undefined;
  if (remembered && remembered !== hash) return { run: true, note: { cause: 'job-changed' } };
  return health ? undefined : { run: false, note: { cause: 'job-ran' } };
}
