import { hashOf, type JsonObject, textAt } from '../../base/json.js';
import type { ApiError } from '../../kube/api-error.js';
import { isTerminating, uidOf, versionOf } from '../../kube/objects.js';
import { redactor } from '../../kube/secrets.js';
import { warning } from '../../model/diagnostic.js';
import type { Change } from '../../model/plan.js';
import type { Entry } from '../../model/record.js';
import type { Wait, WriteTask } from '../../model/work.js';
import { verifiedHash } from '../../ownership/hash.js';
import { partOf } from '../../ownership/marks.js';
import { foreignOwner } from '../../ownership/other-tools.js';
import { shape } from '../../ownership/shape.js';
import type { Decision, Planning } from '../decision.js';
import { estimatedChanges, updateChanges } from '../diff/changes.js';
import { afterMigration, type Preview, preview, previewFresh } from '../observe/dry-run.js';
import type { Subject } from '../observe/resources.js';
import { type Claim, claim } from './adoption.js';
import { isOneShot, jobHash, judgeJob } from './jobs.js';
import { warnOfIdleEdits } from './left-fields.js';
import { isReplaceable, replacement } from './replace.js';
import { type ConfigState, startsNewPods } from './restart.js';

/** What the rest of the plan means for one resource. */
export interface Circumstances {
  readonly leave: readonly string[];
  /** `leave` for a later version of the live object. */
  readonly leaveIn: (live: JsonObject) => Promise<readonly string[]>;
  readonly wait: Wait | undefined;
  readonly config: ConfigState | undefined;
  /** Its Namespace is being deleted, and it with that. */
  readonly doomed: boolean;
  /** Its CRD changes in this plan, so the server's present opinion of it proves nothing. */
  readonly schemaChanges: boolean;
  /** Why a Job must run again although its manifest is the same. */
  readonly trigger?: string;
}

/** A decision that stands only if something else in the plan excuses the server's refusal. */
export interface Tentative extends Decision {
  readonly refusal?: ApiError;
}

const CHECKED_AT_APPLY = 'checked at apply';

/** One resource on its way to a decision. */
export interface Case extends Subject, Circumstances, Claim {
  readonly planning: Planning;
  readonly entry: Entry;
  readonly applied: string;
  /** Set for a Job: what the record remembers once it has succeeded. */
  readonly jobHash: string | undefined;
}

/** Decides what to do about one ordinary resource, asking the server only where the record cannot answer. */
export async function decide(subject: Subject, circumstances: Circumstances, planning: Planning): Promise<Tentative> {
  const one = openCase(subject, circumstances, planning);
  const { resource, live, entry, config } = one;
  if (live && (isTerminating(live) || one.doomed)) {
    return { ...(await recreate(one, 'is being deleted; made again once it is gone')), action: 'create', changes: [] };
  }
  if (one.jobHash) {
    const trigger = one.trigger ?? (config?.restart ? 'its config changed' : undefined);
    const health = live && planning.assess(live);
    const verdict = judgeJob({ resource, entry, hash: one.jobHash, health, trigger });
    if (verdict?.run) return live ? recreate(one, verdict.why) : create(one, [verdict.why]);
    if (verdict) return { ...decision(one, 'keep', [], [verdict.why]), entry };
  }
  if (!live) return create(one, entry.uid && !one.jobHash ? ['deleted outside kplan'] : []);
  if (entry.applied !== one.applied) warnOfIdleEdits(resource, live, one.leave, planning);
  if (resource.directives.mode === 'create-only') return keep(one, undefined);
  const verified =
    entry.applied === one.applied && entry.verified === verifiedHash(planning.record.salt, live, one.leave);
  return verified && !one.adoption && !config?.restart ? keep(one, entry.verified) : update(one);
}

export function openCase(subject: Subject, circumstances: Circumstances, planning: Planning): Case {
  const { resource, live, address } = subject;
  const { salt } = planning.record;
  const { keep: guard, mode } = resource.directives;
  const claimed = live && mode === 'apply' ? claim(resource, live, planning) : {};
  const entry: Entry = {
    ...planning.entries.get(resource.id),
    id: resource.id,
    apiVersion: address.apiVersion,
    keep: guard.prune || guard.destroy ? guard : undefined,
    adoptedFrom: claimed.adoptedFrom,
    implicit: planning.implicit.has(resource.id) || undefined,
  };
  return {
    ...subject,
    ...circumstances,
    ...claimed,
    planning,
    entry,
    jobHash: isOneShot(resource) ? jobHash(salt, resource.manifest) : undefined,
    applied: hashOf(salt, resource.manifest),
  };
}

function decision(
  one: Case,
  action: Decision['action'],
  changes: readonly Change[],
  notes: readonly string[],
): Decision {
  const { resource, address, live, leave } = one;
  return {
    resource: resource.id,
    action,
    phase: 'apply',
    source: resource.source,
    changes,
    notes,
    address,
    live,
    leave,
  };
}

/** `verified` is the hash of the live content, if that is known to satisfy the manifest. */
function keep(one: Case, verified: string | undefined): Decision {
  const { live = {}, address, wait, jobHash: succeeded, planning, applied, config } = one;
  const uid = uidOf(live);
  const proof = { uid, pending: undefined, applied, verified };
  const entry = { ...one.entry, ...(verified ? proof : {}), config: one.entry.config ?? config?.hash };
  const task = { type: 'check', address, uid, wait, onSucceeded: succeeded ? { succeeded } : undefined } as const;
  const finished = succeeded && planning.assess(live).state === 'ready';
  // An object that kplan may only create, and did not, never becomes the stack's.
  const owned = verified || planning.entries.has(one.resource.id);
  if (finished) return { ...decision(one, 'keep', [], []), entry: { ...entry, succeeded } };
  return { ...decision(one, 'keep', [], []), task, entry: owned ? entry : undefined };
}

/** A step that writes the manifest. */
export function writing(one: Case, base: Decision, parts: Partial<WriteTask>, answer: Preview | undefined): Tentative {
  const { resource, live, newName, applied, jobHash: succeeded, config, entry, wait, planning } = one;
  const fresh = parts.uid === undefined;
  const name = newName && (fresh ? newName : one.address.name);
  const address = { ...one.address, name: name ?? one.address.name };
  const unchecked = answer === undefined || answer.type === 'refused';
  const restarted = config?.restart || startsNewPods(base) || entry.config === undefined;
  const task: WriteTask = {
    type: 'write',
    address,
    name,
    wait,
    unchecked: unchecked || undefined,
    onWritten: {
      applied,
      names: name ? [name] : undefined,
      config: restarted ? config?.hash : entry.config,
      // A new run has yet to succeed, whatever the last one did.
      ...(fresh ? { succeeded: undefined } : {}),
    },
    onSucceeded: succeeded ? { succeeded } : undefined,
    ...parts,
  };
  for (const text of answer?.type === 'accepted' ? answer.warnings : []) {
    planning.report(
      warning('server-warning', redactor(live ? [live] : [])(planning.redact(text)), {
        resource: resource.id,
        source: resource.source,
      }),
    );
  }
  const names = name ? [...new Set([...(live ? [one.address.name] : []), name])] : undefined;
  return {
    ...base,
    notes: [...(one.adoption ? [one.adoption] : []), ...base.notes, ...(unchecked ? [CHECKED_AT_APPLY] : [])],
    task,
    entry: { ...entry, uid: uidOf(live), pending: true, names, verified: undefined },
    refusal: answer?.type === 'refused' ? answer.error : undefined,
  };
}

export async function create(one: Case, notes: readonly string[]): Promise<Tentative> {
  const { cluster, marks } = one.planning;
  const body = shape(one.resource.manifest, { name: one.newName }, marks, undefined);
  const answer = one.unreachable ? undefined : await preview(cluster, body, undefined, false);
  return writing(one, decision(one, 'create', [], notes), {}, answer);
}

const JOB_FIELDS = ['spec.template', 'spec.selector', 'spec.completions'].map((field) => ({
  field,
  message: 'immutable',
}));

/** Deletes the live object and makes a new one, whether or not an update would do. */
export async function recreate(one: Case, why: string, known?: Preview): Promise<Tentative> {
  const { resource, live = {}, planning, address } = one;
  const body = shape(resource.manifest, { name: address.name }, planning.marks, undefined);
  const ask = !one.unreachable && !one.doomed && isReplaceable(resource);
  const answer = known ?? (ask ? await previewFresh(planning.cluster, body) : undefined);
  const proved = answer?.type === 'replace' ? answer : undefined;
  const changes = estimatedChanges(live, body, proved?.object, one.jobHash ? JOB_FIELDS : proved?.causes);
  const replaces = { address, uid: uidOf(live) };
  return writing(one, decision(one, 'replace', changes, why ? [why] : []), { replaces }, answer);
}

const REREADS = 3;

/**
 * The object as it is now, if a dry run began from a later version than the one that was read. What a controller
 * wrote in between, such as an autoscaler's replicas, would otherwise show as a change of ours.
 */
async function movedOn({ live = {}, address, planning }: Case, result: JsonObject): Promise<JsonObject | undefined> {
  if (versionOf(result) === versionOf(live)) return undefined;
  const now = await planning.cluster.get(address);
  const identity = (object: JsonObject): string =>
    [uidOf(object), partOf(object), foreignOwner(object), isTerminating(object)].join();
  return now && identity(now) === identity(live) ? now : undefined;
}

export async function update(one: Case, rereads: number = REREADS): Promise<Tentative> {
  const { resource, live = {}, planning, leave, config, adoption } = one;
  const { cluster, marks } = planning;
  const restart = config?.restart ? { template: config.template, hash: config.hash } : undefined;
  const body = shape(resource.manifest, { name: one.address.name, leave, restart }, marks, live);
  const replaceable = isReplaceable(resource) && !one.schemaChanges;
  const answer = one.unreachable ? undefined : await preview(cluster, body, live, replaceable);
  if (answer?.type === 'replace') return replacement(await recreate(one, '', answer), one, answer.causes);

  const accepted = answer?.type === 'accepted' ? answer : undefined;
  const result = accepted && adoption ? await afterMigration(cluster, accepted.object, live) : accepted?.object;
  const changes = result ? updateChanges(live, result, !adoption) : estimatedChanges(live, body);
  const newer = accepted && changes.length > 0 && rereads > 0 ? await movedOn(one, accepted.object) : undefined;
  if (newer) return update({ ...one, live: newer, leave: await one.leaveIn(newer) }, rereads - 1);
  const sameManifest = one.entry.applied === one.applied && textAt(live, 'apiVersion') === one.address.apiVersion;
  if (changes.length === 0 && !adoption && (result || sameManifest))
    return keep(one, result && verifiedHash(planning.record.salt, live, leave));
  const cause = restart ? ['restarts for its changed config'] : sameManifest && !adoption ? ['drift'] : [];
  const parts = {
    uid: uidOf(live),
    leave,
    restart,
    adopts: adoption ? true : undefined,
    overwrite: accepted?.overwrite,
  };
  return writing(one, decision(one, 'update', changes, cause), parts, answer);
}
