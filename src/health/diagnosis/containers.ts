import { type JsonObject, listAt, numberAt, objectAt, textAt } from '../../base/json.js';
import { phrase } from '../../kube/health.js';
import { containersOf } from '../../kube/pod-spec.js';
import { containerStatuses } from '../workloads.js';
import { type KubeEvent, nameOf, type Problem, secondsOf, since } from './events.js';

/** With the kubelet's back-off, the fourth restart comes a little over a minute after the first crash. */
const HOPELESS_RESTARTS = 4;
/** A probe or two fails on most starts. */
const PROBE_FAILURES = 3;

interface Container {
  readonly pod: JsonObject;
  readonly name: string;
  readonly spec: JsonObject | undefined;
  readonly status: JsonObject;
  readonly waiting: { readonly reason: string; readonly message: string };
  readonly events: readonly KubeEvent[];
}

type ContainerProblem = Pick<Problem, 'cause' | 'message' | 'hopeless' | 'previousLog'>;

const PULL_REASONS = [
  'ErrImagePull',
  'ImagePullBackOff',
  'ImageInspectError',
  'RegistryUnavailable',
  'SignatureValidationFailed',
];
const NO_SUCH_IMAGE =
  /code = NotFound|(:|"|manifest for \S+|image) not found|manifest unknown|name unknown|no match for platform|no matching manifest/i;

function image({ pod, spec, status, waiting, events }: Container): ContainerProblem | undefined {
  const name = textAt(spec, 'image') ?? textAt(status, 'image') ?? '';
  const bad = (message: string, hopeless: boolean): ContainerProblem => ({ cause: 'bad-image', message, hopeless });
  if (waiting.reason === 'InvalidImageName') return bad(`image name ${name} is not valid`, true);
  if (waiting.reason === 'ErrImageNeverPull')
    return bad(`image ${name} is not on the node, and its pull policy is Never`, true);
  if (!PULL_REASONS.includes(waiting.reason)) return undefined;
  // During back-off, older kubelets keep the registry's answer only in an event.
  const answer = waiting.message.replace(/^Back-off pulling image "[^"]*"(: ErrImagePull)?:? ?/, '');
  const prefix = `Failed to pull image "${name}": `;
  const detail =
    answer || (events.findLast((event) => event.message.startsWith(prefix))?.message.slice(prefix.length) ?? '');
  const platform = /platform|matching/.test(detail) ? " for the node's platform" : '';
  if (NO_SUCH_IMAGE.test(detail)) return bad(`image ${name} was not found${platform}`, true);
  // Docker Hub gives one answer for a missing and a private repository, and a pull Secret may still be on its way.
  const absent = detail.includes('repository does not exist') && listAt(pod, 'spec', 'imagePullSecrets').length === 0;
  const reason = detail.replace(
    /rpc error: code = \w+ desc = |failed to (pull and unpack image|resolve reference) "[^"]*": /g,
    '',
  );
  return bad(phrase(`cannot pull image ${name}`, reason), absent);
}

function configuration({ name, waiting }: Container): ContainerProblem | undefined {
  if (waiting.reason !== 'CreateContainerConfigError' || waiting.message.includes('failed to sync')) return undefined;
  const message = phrase(`container ${name} cannot start`, waiting.message);
  const refused = /runAsNonRoot|non-root policy/.test(waiting.message);
  return { cause: refused ? 'pod-refused' : 'missing-config', message, hopeless: refused };
}

/** `exited with code 137 (OOMKilled)`. The runtime's message is given only when there can be no log. */
export function describeExit(terminated: JsonObject): string {
  const reason = textAt(terminated, 'reason');
  const named = reason && reason !== 'Error' && reason !== 'Completed' ? ` (${reason})` : '';
  const neverRan = reason === 'StartError' || reason === 'ContainerCannotRun';
  return phrase(
    `exited with code ${numberAt(terminated, 'exitCode') ?? '?'}${named}`,
    neverRan ? textAt(terminated, 'message') : undefined,
  );
}

function probeFailures({ name, events }: Container, from: number): KubeEvent[] {
  return events.filter(
    (event) => event.reason === 'Unhealthy' && (event.container ?? name) === name && since(event, from),
  );
}

function crash(container: Container): ContainerProblem | undefined {
  const { pod, name, status, waiting } = container;
  const restarts = numberAt(status, 'restartCount') ?? 0;
  const current = objectAt(status, 'state', 'terminated');
  const stopped = current.exitCode !== undefined;
  const restartsAlways = (textAt(pod, 'spec', 'restartPolicy') ?? 'Always') === 'Always';
  const down = waiting.reason === 'CrashLoopBackOff' || (stopped && restarts > 0 && current.exitCode !== 0);
  if (!down && (waiting.reason === 'RunContainerError' || waiting.reason === 'CreateContainerError')) {
    return { cause: 'crash-loop', message: phrase(`container ${name} cannot start`, waiting.message) };
  }
  // Between two crashes it runs for a moment; it may also have come up for good, so that is never hopeless.
  const between = restarts > 1 && textAt(status, 'state', 'running', 'startedAt') !== undefined;
  if (!down && !between) return undefined;
  const last = stopped ? current : objectAt(status, 'lastState', 'terminated');
  const tally = `${restarts} ${restarts === 1 ? 'restart' : 'restarts'}`;
  // A Job's backoffLimit, not ours, says how often its pod may fail.
  const shared = { hopeless: down && restartsAlways && restarts >= HOPELESS_RESTARTS, previousLog: !stopped };
  const killer = probeFailures(container, secondsOf(textAt(last, 'startedAt'))).findLast((event) =>
    /^(Liveness|Startup)/.test(event.message),
  );
  // A container that a probe kills ends by a signal, or cleanly on SIGTERM.
  if (killer && last.reason !== 'OOMKilled' && [0, 137, 143].includes(numberAt(last, 'exitCode') ?? 0)) {
    const message = `container ${name} is killed by its probe (${tally}): ${killer.message}`;
    return { ...shared, cause: 'failing-probe', message };
  }
  const exit = last.exitCode === undefined ? undefined : describeExit(last);
  return { ...shared, cause: 'crash-loop', message: phrase(`container ${name} keeps crashing (${tally})`, exit) };
}

function probe(container: Container): ContainerProblem | undefined {
  const { name, spec, status } = container;
  const startedAt = textAt(status, 'state', 'running', 'startedAt');
  if (startedAt === undefined) return undefined;
  const word = status.started === false && spec?.startupProbe ? 'Startup' : 'Readiness';
  const failures = probeFailures(container, secondsOf(startedAt)).filter((event) => event.message.startsWith(word));
  // A startup probe is meant to fail for as long as its threshold allows.
  const allowed = word === 'Startup' ? (numberAt(spec, 'startupProbe', 'failureThreshold') ?? 0) : 0;
  if (failures.reduce((sum, event) => sum + event.count, 0) < Math.max(allowed, PROBE_FAILURES)) return undefined;
  return { cause: 'failing-probe', message: `container ${name} is not ready: ${failures.at(-1)?.message}` };
}

/** What is wrong with each container of a pod that is not ready. `events` are the pod's. */
export function containerProblems(pod: JsonObject, events: readonly KubeEvent[]): Problem[] {
  return containerStatuses(pod).flatMap((status) => {
    if (status.ready === true) return [];
    const name = textAt(status, 'name') ?? '';
    const spec = containersOf(pod.spec).find((candidate) => candidate.name === name);
    const state = objectAt(status, 'state', 'waiting');
    const waiting = { reason: textAt(state, 'reason') ?? '', message: textAt(state, 'message') ?? '' };
    const container: Container = { pod, name, spec, status, waiting, events };
    const verdict = image(container) ?? configuration(container) ?? probe(container) ?? crash(container);
    return verdict ? [{ ...verdict, events, pod: nameOf(pod), container: name }] : [];
  });
}
