import { hashOf, type JsonObject, textAt } from '../../base/json.js';
import type { FieldCause } from '../../kube/api-error.js';
import { formatFieldPath } from '../../kube/field-path.js';
import { isKind } from '../../kube/kinds.js';
import { isTerminating, uidOf, versionOf } from '../../kube/objects.js';
import { warning } from '../../model/diagnostic.js';
import { refOf } from '../../model/id.js';
import type { Action } from '../../model/plan.js';
import type { Entry } from '../../model/record.js';
import type { Shaping, Wait, WriteTask } from '../../model/work.js';
import { verifiedHash } from '../../ownership/hash.js';
import { partOf } from '../../ownership/marks.js';
import { foreignOwner, withoutToolMarks } from '../../ownership/owner.js';
import { shape, withCarried } from '../../ownership/shape.js';
import type { Decision } from '../decision.js';
import { estimatedChanges, estimatedUpdate, updateChanges } from '../diff/changes.js';
import { handEdits } from '../diff/hand-edits.js';
import type { Note } from '../notes.js';
import { type Preview, previewCreate, previewFresh, previewUpdate } from '../observe/dry-run.js';
import type { LiveResource } from '../observe/resources.js';
import { hasSucceeded, type Planning, redactFor } from '../planning.js';
import { type Adoption, adoptionOf } from './adoption.js';
import { isOneShot, jobHash, judgeJob } from './jobs.js';
import { warnOfIdleEdits } from './left-fields.js';
import { rewriteFor, warnOfSpared } from './other-fields.js';
import { isReplaceable, replacement } from './replace.js';
import { type ConfigState, startsNewPods } from './restart.js';

/** What the rest of the plan means for one resource. */
export interface Circumstances {
  readonly leave: readonly string[];
  /** `leave` for a later version of the live object. */
  readonly leaveIn: (live: JsonObject) => Promise<readonly string[]>;
  /** The paths of a former tool's marks, which stay. */
  readonly carry: readonly string[];
  readonly wait: Wait | undefined;
  readonly config: ConfigState | undefined;
  /** Its Namespace is being deleted, and it with that. */
  readonly namespaceTerminating: boolean;
  /** Its CRD changes in this plan, so the server's present opinion of it proves nothing. */
  readonly schemaChanges: boolean;
  /** Why a Job must run again although its manifest is the same. */
  readonly trigger?: Note;
}

/** One resource on its way to a decision. */
export interface Subject extends LiveResource, Circumstances, Adoption {
  readonly planning: Planning;
  readonly entry: Entry;
  readonly applied: string;
  /** Set for a Job: what the record remembers once it has succeeded. */
  readonly jobHash: string | undefined;
}

/** Decides what to do about one ordinary resource, asking the server only where the record cannot answer. */
export async function decide(found: LiveResource, circumstances: Circumstances, planning: Planning): Promise<Decision> {
  const subject = subjectOf(found, circumstances, planning);
  const { resource, live, entry, config } = subject;
  if (subject.jobHash && resource.directives.run === 'always' && hasSucceeded(planning, resource.id))
    return { ...decision(subject, 'keep'), entry };
  if (live && (isTerminating(live) || subject.namespaceTerminating)) {
    return { ...(await recreate(subject, [{ cause: 'terminating' }])), action: 'create', changes: [] };
  }
  if (subject.jobHash) {
    const trigger = subject.trigger ?? (config?.restart ? ({ cause: 'job-config-changed' } as const) : undefined);
    const health = live && planning.settings.assess(live);
    const verdict = judgeJob({ resource, entry, hash: subject.jobHash, health, trigger });
    if (verdict?.run) return live ? recreate(subject, [verdict.note]) : create(subject, [verdict.note]);
    if (verdict) return { ...decision(subject, 'keep', verdict.note), entry };
  }
  if (!live) return create(subject, entry.uid && !subject.jobHash ? [{ cause: 'deleted-outside' }] : []);
  if (entry.applied !== subject.applied) warnOfIdleEdits(resource, live, subject.leave, planning);
  if (resource.directives.mode === 'create-only') return keep(subject, undefined);
  const verified =
    entry.applied === subject.applied && entry.verified === verifiedHash(planning.record.salt, live, subject.leave);
  const losesMarks = String(entry.carry) !== String(planning.entries.get(resource.id)?.carry);
  const reverts = planning.settings.revertEdits && handEdits(live, bodyOf(subject), subject.leave).length > 0;
  return verified && !subject.adoption && !config?.restart && !losesMarks && !reverts
    ? keep(subject, entry.verified)
    : update(subject);
}

export function subjectOf(found: LiveResource, circumstances: Circumstances, planning: Planning): Subject {
  const { resource, live, address } = found;
  const { salt } = planning.record;
  const { keep: guard, mode } = resource.directives;
  const recorded = planning.entries.get(resource.id);
  const adopted: Adoption =
    live && mode === 'apply' ? adoptionOf(resource, live, planning) : { origin: live && recorded?.origin };
  const entry: Entry = {
    ...recorded,
    id: resource.id,
    apiVersion: address.apiVersion,
    keep: guard.prune || guard.destroy ? guard : undefined,
    adoptedFrom: adopted.adoptedFrom,
    origin: adopted.origin,
    guessedId: undefined,
    carry: circumstances.carry.length > 0 ? circumstances.carry : undefined,
    implicit: planning.implicit?.has(resource.id) || undefined,
  };
  const applied = hashOf(salt, resource.manifest);
  const hash = isOneShot(resource) ? jobHash(salt, resource.manifest) : undefined;
  return { ...found, ...circumstances, ...adopted, planning, entry, applied, jobHash: hash };
}

/** A decision that has no task and no entry yet. */
export function decision(found: LiveResource & Partial<Circumstances>, action: Action, ...notes: Note[]): Decision {
  const { resource, address, live, leave } = found;
  const { id, source } = resource;
  return { resource: id, source, action, phase: 'apply', changes: [], notes, address, live, leave };
}

/** `verified` is the hash of the live content, if that is known to satisfy the manifest. */
function keep(subject: Subject, verified: string | undefined): Decision {
  const { live = {}, address, wait, jobHash: succeeded, planning, applied, config } = subject;
  const uid = uidOf(live);
  const proof = { uid, pending: undefined, applied, verified };
  const entry = { ...subject.entry, ...(verified ? proof : {}), config: subject.entry.config ?? config?.hash };
  const task = { type: 'check', address, uid, wait, onSucceeded: succeeded ? { succeeded } : undefined } as const;
  const finished = succeeded && planning.settings.assess(live).state === 'ready';
  // An object that kplan may only create, and did not, never becomes the stack's.
  const owned = verified || planning.entries.has(subject.resource.id);
  if (finished) return { ...decision(subject, 'keep'), entry: { ...entry, succeeded } };
  return { ...decision(subject, 'keep'), task, entry: owned ? entry : undefined };
}

/** A step that writes the manifest. */
export function writing(
  subject: Subject,
  base: Decision,
  parts: Partial<WriteTask>,
  answer: Preview | undefined,
): Decision {
  const { resource, live, newName, applied, jobHash: succeeded, config, entry, wait, planning } = subject;
  const fresh = parts.uid === undefined;
  const name = newName && (fresh ? newName : subject.address.name);
  const address = { ...subject.address, name: name ?? subject.address.name };
  const unchecked = answer === undefined || answer.type === 'refused';
  const restarted = config?.restart || startsNewPods(base) || entry.config === undefined;
  const task: WriteTask = {
    type: 'write',
    address,
    name,
    wait,
    unchecked: unchecked || undefined,
    omit: omissions(subject, answer),
    lenient: (unchecked && resource.lenient) || undefined,
    fallbackNamespace: subject.unreachable === 'kind' && !address.namespace ? planning.namespace : undefined,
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
  const place = { resource: resource.id, source: resource.source };
  for (const text of answer?.type === 'accepted' ? answer.warnings : [])
    planning.report(warning('server-warning', redactFor(live, planning)(text), place));
  const names = name ? [...new Set([...(live ? [subject.address.name] : []), name])] : undefined;
  const notes = [subject.adoption, ...base.notes, unchecked ? ({ cause: 'unchecked' } as const) : undefined];
  return {
    ...base,
    notes: notes.filter((note) => note !== undefined),
    task,
    entry: { ...entry, uid: uidOf(live), pending: true, names, verified: undefined, omit: task.omit },
    refusal: answer?.type === 'refused' ? answer.error : undefined,
  };
}

/** The fields that are left out of the write. Warns of those that are unknown. */
function omissions({ resource, planning }: Subject, answer: Preview | undefined): WriteTask['omit'] {
  const { nulls = [], unknown = [] } = answer ?? {};
  for (const path of unknown) {
    const message = `unknown field ${formatFieldPath(path, resource.manifest)} is left out`;
    planning.report(warning('unknown-field', message, { resource: resource.id, source: resource.locate(path) }));
  }
  return nulls.length + unknown.length > 0 ? [...nulls, ...unknown] : undefined;
}

export async function create(subject: Subject, notes: readonly Note[]): Promise<Decision> {
  const { cluster, marks } = subject.planning;
  const body = shape(subject.resource.manifest, { name: subject.newName }, marks, undefined);
  const answer = subject.unreachable
    ? undefined
    : await previewCreate(cluster, body, subject.resource.lenient === true);
  return writing(subject, decision(subject, 'create', ...notes), {}, answer);
}

const JOB_FIELDS = ['spec.template', 'spec.selector', 'spec.completions'].map((field) => ({
  field,
  message: 'immutable',
}));

/** Deletes the live object and makes a new one, whether or not an update would do. */
export async function recreate(
  subject: Subject,
  notes: readonly Note[],
  known?: Preview,
  causes?: readonly FieldCause[],
): Promise<Decision> {
  const { resource, live = {}, planning, address } = subject;
  const { carry } = subject.entry;
  const body = withCarried(
    shape(resource.manifest, { name: address.name }, planning.marks, undefined),
    carry ?? [],
    live,
  );
  const ask = !subject.unreachable && !subject.namespaceTerminating && isReplaceable(resource);
  const answer = known ?? (ask ? await previewFresh(planning.cluster, body, resource.lenient === true) : undefined);
  const proved = answer?.type === 'replace' ? answer : undefined;
  const changes = estimatedChanges(
    live,
    body,
    proved?.object,
    subject.jobHash ? JOB_FIELDS : (causes ?? proved?.causes),
  );
  const replaces = { address, uid: uidOf(live) };
  return writing(subject, { ...decision(subject, 'replace', ...notes), changes }, { replaces, carry }, answer);
}

const REREADS = 3;

/**
 * The object as it is now, if a dry run began from a later version than the one that was read. What a controller
 * wrote in between, such as an autoscaler's replicas, would otherwise show as a change of ours.
 */
async function newerVersion(
  { live = {}, address, planning }: Subject,
  result: JsonObject,
): Promise<JsonObject | undefined> {
  if (versionOf(result) === versionOf(live)) return undefined;
  const now = await planning.cluster.get(address);
  const identity = (object: JsonObject): string =>
    [uidOf(object), partOf(object), foreignOwner(object), isTerminating(object)].join();
  return now && identity(now) === identity(live) ? now : undefined;
}

function shapingOf({ address, leave, entry, config }: Subject): Shaping {
  const restart = config?.restart ? { template: config.template, hash: config.hash } : undefined;
  return { name: address.name, leave, carry: entry.carry, restart };
}

function bodyOf(subject: Subject): JsonObject {
  return shape(subject.resource.manifest, shapingOf(subject), subject.planning.marks, subject.live);
}

export async function update(subject: Subject, rereads: number = REREADS): Promise<Decision> {
  const { resource, live = {}, planning, leave, adoption } = subject;
  const body = bodyOf(subject);
  const wanted = rewriteFor(live, body, leave, subject.takesOver === true, planning);
  const replaceable = isReplaceable(resource) && !subject.schemaChanges;
  const terms = { lenient: resource.lenient === true, replaceable, rewrite: wanted };
  const answer = subject.unreachable ? undefined : await previewUpdate(planning.cluster, body, live, terms);
  if (answer?.type === 'replace') return replacement(await recreate(subject, [], answer), subject, answer.causes);
  const accepted = answer?.type === 'accepted' ? answer : undefined;
  const stuck = accepted ? fieldsThatCannotLeave(accepted.object, body, leave) : [];
  if (stuck.length > 0) return replacement(await recreate(subject, [], undefined, stuck), subject, stuck);

  const rewrite = accepted ? accepted.rewrite : wanted.drops.length > 0 ? wanted : undefined;
  const result = accepted && adoption ? withoutToolMarks(accepted.object, body) : accepted?.object;
  const changes = result ? updateChanges(live, result, !adoption) : estimatedUpdate(live, body, rewrite);
  const newer =
    accepted && changes.length > 0 && rereads > 0 ? await newerVersion(subject, accepted.object) : undefined;
  if (newer) return update({ ...subject, live: newer, leave: await subject.leaveIn(newer) }, rereads - 1);
  const sameManifest =
    subject.entry.applied === subject.applied && textAt(live, 'apiVersion') === subject.address.apiVersion;
  if (changes.length === 0 && !adoption && (result || sameManifest)) {
    const entry = { ...subject.entry, omit: omissions(subject, answer) };
    return keep({ ...subject, entry }, result && verifiedHash(planning.record.salt, live, leave));
  }
  if (rewrite) warnOfSpared(resource, live, body, rewrite, leave, planning);
  const { restart, carry = [] } = shapingOf(subject);
  const notes: Note[] = restart ? [{ cause: 'restart' }] : sameManifest && !adoption ? [{ cause: 'drift' }] : [];
  const carried = [...carry, ...(accepted?.carry ?? [])];
  const parts = {
    uid: uidOf(live),
    leave,
    restart,
    rewrite,
    adopts: adoption && true,
    carry: carried.length > 0 ? carried : undefined,
  };
  return writing(subject, { ...decision(subject, 'update', ...notes), changes }, parts, answer);
}

/** The server keeps a headless Service's `None` as if it were an allocated address, so only a new object is rid of it. */
function fieldsThatCannotLeave(result: JsonObject, body: JsonObject, leave: readonly string[]): FieldCause[] {
  const field = 'spec.clusterIP';
  const isHeadless = (service: JsonObject): boolean =>
    textAt(service, 'spec', 'clusterIP') === 'None' || textAt(service, 'spec', 'clusterIPs', 0) === 'None';
  const isStuck = isKind(refOf(result), 'Service') && isHeadless(result) && !isHeadless(body) && !leave.includes(field);
  return isStuck ? [{ field, message: 'immutable' }] : [];
}
