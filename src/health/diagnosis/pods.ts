import { isObject, type JsonObject, numberAt, objectAt, objectsAt, textAt } from '../../base/json.js';
import { phrase } from '../../kube/health.js';
import { conditionOf } from '../../kube/status.js';
import { containerStatuses } from '../workloads.js';
import { containerProblems, describeExit } from './containers.js';
import { type EventIndex, type KubeEvent, nameOf, type Problem } from './events.js';

/** The controller repeats this event every 15 s while no provisioner answers. */
const UNANSWERED_EVENTS = 4;
const CLAIM_REASONS = [
  'ProvisioningFailed',
  'FailedBinding',
  'VolumeMismatch',
  'Provisioning',
  'ProvisioningSucceeded',
];

/** Nothing for a claim that is being provisioned or that waits for its first pod. */
export function claimProblem(claim: JsonObject, eventIndex: EventIndex): Problem | undefined {
  const phase = textAt(claim, 'status', 'phase');
  if (phase === 'Bound') return undefined;
  const events = eventIndex.about('PersistentVolumeClaim', claim);
  const problem = (why: string, hopeless = false): Problem => ({
    cause: 'unbound-claim',
    message: `claim ${nameOf(claim)} is not bound: ${why}`,
    hopeless,
    events,
  });
  if (phase === 'Lost') return problem('its volume is lost', true);
  const provisioning = events.filter((event) => CLAIM_REASONS.includes(event.reason));
  // Each retry starts with a Provisioning event, so only success clears a failure.
  const outcome = provisioning.findLast((event) => event.reason !== 'Provisioning');
  if (outcome) return outcome.reason === 'ProvisioningSucceeded' ? undefined : problem(outcome.message);
  const asked = events.findLast((event) => event.reason === 'ExternalProvisioning');
  return asked && asked.count >= UNANSWERED_EVENTS && provisioning.length === 0 ? problem(asked.message) : undefined;
}

function claimNames(pod: JsonObject): string[] {
  return objectsAt(pod, 'spec', 'volumes').map((volume) => {
    if (volume.ephemeral) return `${nameOf(pod)}-${textAt(volume, 'name')}`;
    return textAt(volume, 'persistentVolumeClaim', 'claimName') ?? '';
  });
}

function scheduling(pod: JsonObject, claims: readonly JsonObject[], eventIndex: EventIndex): Problem | undefined {
  const events = eventIndex.about('Pod', pod);
  const shared = { pod: nameOf(pod), events };
  const claim = claims.map((candidate) => claimProblem(candidate, eventIndex)).find(Boolean);
  if (claim) return { ...claim, pod: shared.pod, events: [...events, ...claim.events] };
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
function setup(pod: JsonObject, events: readonly KubeEvent[]): Problem | undefined {
  const begun = containerStatuses(pod).some((status) => !objectAt(status, 'state').waiting);
  if (begun || events.some((event) => PAST_SETUP.includes(event.reason))) return undefined;
  const attached = events.findLastIndex((event) => event.reason === 'SuccessfulAttachVolume');
  const failures = events.filter(
    (event, index) =>
      SETUP_FAILURES.includes(event.reason) && (event.reason !== 'FailedAttachVolume' || index > attached),
  );
  const missing = failures.findLast((event) => MISSING_CONFIG.test(event.message));
  // One failure of any other sort is common on a node that has just joined.
  const event = missing ?? (failures.reduce((sum, { count }) => sum + count, 0) > 2 ? failures.at(-1) : undefined);
  if (!event) return undefined;
  const cause = missing
    ? 'missing-config'
    : event.reason === 'FailedCreatePodSandBox'
      ? 'pod-refused'
      : 'unbound-claim';
  const message = event.message.replace(
    /^MountVolume\.SetUp failed for volume ("[^"]*") ?:/,
    'cannot mount volume $1:',
  );
  return { cause, message, events, pod: nameOf(pod) };
}

/** What keeps a pod that has not ended from being ready. `claims` are by name. */
export function podProblems(
  pod: JsonObject,
  eventIndex: EventIndex,
  claims: ReadonlyMap<string, JsonObject>,
): Problem[] {
  const events = eventIndex.about('Pod', pod);
  const problems = containerProblems(pod, events);
  if (problems.length > 0 || (textAt(pod, 'status', 'phase') ?? 'Pending') !== 'Pending') return problems;
  const own = claimNames(pod).map((name) => claims.get(name));
  const problem = textAt(pod, 'spec', 'nodeName')
    ? setup(pod, events)
    : scheduling(pod, own.filter(isObject), eventIndex);
  return problem ? [problem] : [];
}

/** How a pod in the phase Failed ended. */
export function podFailure(pod: JsonObject, eventIndex: EventIndex): Problem {
  const failedStatus = containerStatuses(pod).find((status) => numberAt(status, 'state', 'terminated', 'exitCode'));
  const container = textAt(failedStatus, 'name');
  const exit = failedStatus && `container ${container} ${describeExit(objectAt(failedStatus, 'state', 'terminated'))}`;
  return {
    cause: 'job-failed',
    message: phrase(textAt(pod, 'status', 'reason'), textAt(pod, 'status', 'message')) || exit || 'the pod failed',
    events: eventIndex.about('Pod', pod),
    pod: nameOf(pod),
    container,
  };
}
