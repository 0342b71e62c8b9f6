import { type JsonObject, textAt, withValue } from '../../base/json.js';
import { assessHealth, awaitsAddress, declaresStatus, reportsStatus } from '../../health/index.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { servedAs } from '../../kube/discovery.js';
import { isKind } from '../../kube/kinds.js';
import { addressOf } from '../../kube/objects.js';
import { observedGeneration, outdated } from '../../kube/status.js';
import { holdsBackTemplate, isPausedByOthers, resumeHint } from '../../kube/workloads/pause.js';
import { refOf, splitApiVersion } from '../../model/id.js';
import type { Wait } from '../../model/work.js';
import { type Running, StepFailure } from '../step.js';

export interface Readiness {
  /** `excused` ends the wait although the object is not known to work. `silent` is a wait for its first status. */
  readonly state: 'ready' | 'excused' | 'waiting' | 'silent' | 'failed';
  readonly message?: string;
}

/** For a controller to write a first status, if there is one. */
const STATUS_GRACE_MS = 3000;
const ADDRESS_GRACE_MS = 10_000;

/** By stack, since each step has a `cluster` of its own. */
const lookups = new WeakMap<Running['informers'], Map<string, Promise<boolean | undefined>>>();

/** Whether a wait is over: the object's health, and what to make of an object that gives no signal. */
export async function readinessOf(
  running: Running,
  object: JsonObject,
  wait: Wait,
  waitedMs: number,
): Promise<Readiness> {
  const { step, work, cluster } = running;
  if (step.action !== 'await' && isPausedByOthers(object, work.manifests[step.resource])) {
    const unobserved = outdated(object, observedGeneration(object) ?? 0);
    if (unobserved) return { state: 'waiting', message: unobserved.message };
    const message =
      'is not rolled out: it is paused, which its manifest does not ask for, and its pods run an earlier template';
    if (holdsBackTemplate(object)) throw new StepFailure('paused', message, resumeHint(object, cluster));
  }
  // The last that is seen of a Job with a TTL is its deletion, which does not undo its outcome.
  const settled = object.kind === 'Job' ? withValue(object, ['metadata', 'deletionTimestamp'], undefined) : object;
  const { state, message } = assessHealth(settled, { rule: wait.rule });
  if (state === 'ready') return { state: 'ready' };
  if (state === 'failed') return { state: 'failed', message };
  if (state === 'suspended') return { state: 'excused', message };
  // An unchanged object has had its grace in an earlier run. A short timeout must not turn a grace into a failure.
  const graceOver = (graceMs: number): boolean =>
    running.step.action === 'keep' || waitedMs >= Math.min(graceMs, running.timeoutMs / 2);
  if (state === 'unknown') return withoutSignal(running, object, wait, graceOver(STATUS_GRACE_MS));
  if (!wait.rule && wait.neededBy !== 'declared' && awaitsAddress(object) && graceOver(ADDRESS_GRACE_MS)) {
    const hint = 'that is to be expected where no controller hands out addresses';
    if (running.step.action !== 'keep') running.warn('no-address', 'has no address yet', hint);
    return { state: 'excused', message: 'no address yet' };
  }
  if (isKind(refOf(object), 'PersistentVolumeClaim') && textAt(object, 'status', 'phase') === 'Pending') {
    const lazy = await bindsLazily(running, textAt(object, 'spec', 'storageClassName'));
    if (lazy ?? graceOver(STATUS_GRACE_MS)) return { state: 'excused', message: 'binds when a pod uses it' };
  }
  return { state: 'waiting', message };
}

async function withoutSignal(running: Running, object: JsonObject, wait: Wait, graceOver: boolean): Promise<Readiness> {
  const known = reportsStatus(refOf(object));
  if (!known && (await hasStatus(running, object)) === false) return { state: 'ready' };
  const insists = known || wait.neededBy === 'declared';
  if (insists || (wait.neededBy === 'inferred' && !graceOver)) return { state: 'silent', message: 'no status yet' };
  return { state: 'excused', message: 'assumed ready' };
}

/** Undefined where the CRD cannot be read. A kind with no CRD is an aggregated API's, and is taken to have none. */
function hasStatus({ cluster, informers }: Running, object: JsonObject): Promise<boolean | undefined> {
  const address = addressOf(object);
  const { group, version } = splitApiVersion(address.apiVersion);
  return cached(informers, `${address.apiVersion} ${address.kind}`, async () => {
    const name = `${servedAs(await cluster.discover(), address)?.plural}.${group}`;
    const crd = await cluster.get({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name });
    return crd !== undefined && declaresStatus(crd, version);
  });
}

/** Undefined where the class cannot be read. */
async function bindsLazily({ cluster, informers }: Running, name: string | undefined): Promise<boolean | undefined> {
  if (!name) return false;
  return cached(informers, `class ${name}`, async () => {
    const storageClass = await cluster.get({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name });
    return textAt(storageClass, 'volumeBindingMode') === 'WaitForFirstConsumer';
  });
}

function cached(stack: Running['informers'], key: string, read: () => Promise<boolean>): Promise<boolean | undefined> {
  const known = lookups.get(stack) ?? new Map<string, Promise<boolean | undefined>>();
  lookups.set(stack, known);
  const answer = known.get(key) ?? unlessForbidden(read(), undefined);
  if (!known.has(key)) setTimeout(() => known.delete(key), 10_000).unref();
  known.set(key, answer);
  return answer;
}
