import { hashOf, type JsonObject, objectAt, textAt, withValue } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import type { Health } from '../../model/health.js';
import type { Entry } from '../../model/record.js';
import type { Resource } from '../../model/resource.js';

/** What a Job's past says about running it now. With no verdict it is planned like any other object. */
export type JobVerdict = { readonly run: boolean; readonly why: string } | undefined;

/** Whether the object runs to completion once, so that its success is remembered. */
export function isOneShot({ ref, manifest }: Pick<Resource, 'ref' | 'manifest'>): boolean {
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

/** How the note of a Job begins if it runs because an object that it fills in is made anew. */
export const TRIGGERED = 'runs again for the new';

interface JobFacts {
  readonly resource: Resource;
  readonly entry: Entry | undefined;
  readonly hash: string;
  /** Of the live Job, if there is one. */
  readonly health: Health | undefined;
  /** Why something else wants it run again. */
  readonly trigger: string | undefined;
}

export function judgeJob({ resource, entry, hash, health, trigger }: JobFacts): JobVerdict {
  const { run } = resource.directives;
  const remembered = entry?.succeeded;
  if (health?.state === 'failed') return { run: true, why: 'failed last time' };
  if (run === 'once' && remembered) return { run: false, why: 'already ran, and runs only once' };
  if (!remembered && !health) return undefined;
  if (run === 'always') return { run: true, why: 'runs on every apply' };
  if (trigger && run !== 'once') return { run: true, why: trigger };
  if (remembered && remembered !== hash) return { run: true, why: 'changed since it last ran' };
  return health ? undefined : { run: false, why: 'already ran; it runs again when its manifest changes' };
}
