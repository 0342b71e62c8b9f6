import { type JsonObject, numberAt, objectAt, objectsAt, textAt } from '../../base/json.js';
import { phrase } from '../../kube/health.js';
import { conditionOf } from '../../kube/status.js';
import { containerStatuses } from '../workloads.js';
import { containerFaults, describeExit } from './containers.js';
import { type Note, type Notes, nameOf } from './events.js';
import type { Fault } from './problem.js';

/** The controller repeats this event every 15 s while no provisioner answers. */
const UNANSWERED = 4;
const CLAIM_REASONS = [
  'ProvisioningFailed',
  'FailedBinding',
  'VolumeMismatch',
  'Provisioning',
  'ProvisioningSucceeded',
];

function isBound(claim: JsonObject): boolean {
  return textAt(claim, 'status', 'phase') === 'Bound';
}

/** Nothing for a claim that is being provisioned or that waits for its first pod. */
export function claimFault(claim: JsonObject, events: Notes): Fault | undefined {
  if (isBound(claim)) return undefined;
  const notes = events.about('PersistentVolumeClaim', claim);
  const fault = (why: string, hopeless = false): Fault => ({
    cause: 'unbound-claim',
    message: `claim ${nameOf(claim)} is not bound: ${why}`,
    hopeless,
    notes,
  });
  if (textAt(claim, 'status', 'phase') === 'Lost') return fault('its volume is lost', true);
  const told = notes.filter((note) => CLAIM_REASONS.includes(note.reason));
  // Each retry starts with a Provisioning event, so only success clears a failure.
  const outcome = told.findLast((note) => note.reason !== 'Provisioning');
  if (outcome) return outcome.reason === 'ProvisioningSucceeded' ? undefined : fault(outcome.message);
  const asked = notes.findLast((note) => note.reason === 'ExternalProvisioning');
  return asked && asked.count >= UNANSWERED && told.length === 0 ? fault(asked.message) : undefined;
}

function claimsOf(pod: JsonObject, claims: ReadonlyMap<string, JsonObject>): JsonObject[] {
  return objectsAt(pod, 'spec', 'volumes').flatMap((volume) => {
    const name = volume.ephemeral
      ? `${nameOf(pod)}-${textAt(volume, 'name')}`
      : textAt(volume, 'persistentVolumeClaim', 'claimName');
    const claim = claims.get(name ?? '');
    return claim ? [claim] : [];
  });
}

function scheduling(
  pod: JsonObject,
  notes: readonly Note[],
  claims: readonly JsonObject[],
  events: Notes,
): Fault | undefined {
  const shared = { pod: nameOf(pod), hopeless: false, notes };
  const claim = claims.map((each) => claimFault(each, events)).find(Boolean);
  if (claim) return { ...claim, pod: shared.pod, notes: [...notes, ...claim.notes] };
  const refusal = conditionOf(pod, 'PodScheduled', 'False');
  if (!refusal) return undefined;
  const why = refusal.message?.replace(/,? (no new claims to deallocate, )?preemption: .*/s, '') ?? refusal.reason;
  if (!why || !/persistentvolumeclaim/i.test(why)) {
    return { ...shared, cause: 'unschedulable', message: phrase('no node can take the pod', why) };
  }
  // Every pod waits like this while its volume is made. The claim's own events say when that goes wrong.
  if (why.includes('unbound immediate') && claims.length > 0) return undefined;
  return { ...shared, cause: 'unbound-claim', message: phrase('the pod waits for a claim', why) };
}

const SETUP_FAILURES = ['FailedMount', 'FailedAttachVolume', 'FailedCreatePodSandBox'];
/** The kubelet does these only once every volume is mounted and the sandbox is up. */
const PAST_SETUP = ['Pulling', 'Pulled', 'Created', 'Started'];
const MISSING_CONFIG = /(secret|configmap)s? "[^"]*" not found|non-existent (secret|config) key/i;

/** Trouble with volumes and the network shows in events only; the pod just says ContainerCreating. */
function setup(pod: JsonObject, notes: readonly Note[]): Fault | undefined {
  const begun = containerStatuses(pod).some((status) => !objectAt(status, 'state').waiting);
  if (begun || notes.some((note) => PAST_SETUP.includes(note.reason))) return undefined;
  const attached = notes.findLastIndex((note) => note.reason === 'SuccessfulAttachVolume');
  const failures = notes.filter(
    (note, index) => SETUP_FAILURES.includes(note.reason) && (note.reason !== 'FailedAttachVolume' || index > attached),
  );
  const missing = failures.findLast((note) => MISSING_CONFIG.test(note.message));
  // One failure of any other sort is common on a node that has just joined.
  const note = missing ?? (failures.reduce((sum, each) => sum + each.count, 0) > 2 ? failures.at(-1) : undefined);
  if (!note) return undefined;
  const cause = missing ? 'missing-config' : note.reason === 'FailedCreatePodSandBox' ? 'pod-refused' : 'unbound-claim';
  const message = note.message.replace(/^MountVolume\.SetUp failed for volume ("[^"]*") ?:/, 'cannot mount volume $1:');
  return { cause, message, hopeless: false, notes, pod: nameOf(pod) };
}

/** What keeps a pod that has not ended from being ready. `claims` are by name. */
export function podFaults(pod: JsonObject, events: Notes, claims: ReadonlyMap<string, JsonObject>): Fault[] {
  const notes = events.about('Pod', pod);
  const faults = containerFaults(pod, notes);
  if (faults.length > 0 || (textAt(pod, 'status', 'phase') ?? 'Pending') !== 'Pending') return faults;
  const fault = textAt(pod, 'spec', 'nodeName')
    ? setup(pod, notes)
    : scheduling(pod, notes, claimsOf(pod, claims), events);
  return fault ? [fault] : [];
}

/** How a pod in the phase Failed came to its end. */
export function podFailure(pod: JsonObject, events: Notes): Fault {
  const culprit = containerStatuses(pod).find((status) => numberAt(status, 'state', 'terminated', 'exitCode'));
  const container = textAt(culprit, 'name');
  const exit = culprit && `container ${container} ${describeExit(objectAt(culprit, 'state', 'terminated'))}`;
  return {
    cause: 'job-failed',
    message: phrase(textAt(pod, 'status', 'reason'), textAt(pod, 'status', 'message')) || exit || 'the pod failed',
    hopeless: false,
    notes: events.about('Pod', pod),
    pod: nameOf(pod),
    container,
  };
}
