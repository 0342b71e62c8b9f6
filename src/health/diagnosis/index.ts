import { type JsonObject, textAt, valueAt } from '../../base/json.js';
import { oneLine, phrase } from '../../kube/health.js';
import { containersOf } from '../../kube/pod-spec.js';
import { conditionOf, observedGeneration, outdated } from '../../kube/status.js';
import type { Cause, Diagnosis } from '../../model/health.js';
import { job } from '../workloads.js';
import { createdAt, type EventIndex, formatEvents, indexEvents, nameOf, type Problem } from './events.js';
import { creationProblem } from './pod-creation.js';
import { claimProblem, podFailure, podProblems } from './pods.js';

export interface Evidence {
  /** The object that is waited for: a workload, a Job, a Pod or a claim. */
  readonly owner: JsonObject;
  readonly pods: readonly JsonObject[];
  /** core/v1 Events about the owner, its ReplicaSet, its pods and their claims. */
  readonly events: readonly JsonObject[];
  readonly claims?: readonly JsonObject[];
}

export type Finding = Omit<Diagnosis, 'logs'> & {
  /** It cannot recover unless someone changes something. */
  readonly hopeless: boolean;
  /** The useful log is that of the container's previous run. */
  readonly previousLog: boolean;
};

/** Causes before their symptoms. */
const ORDER: readonly Cause[] = [
  'bad-image',
  'missing-config',
  'quota',
  'pod-refused',
  'unbound-claim',
  'unschedulable',
  'crash-loop',
  'job-failed',
  'failing-probe',
];

/** Whether a pod is known to come from an earlier template, so that the rollout may yet replace it. */
function isSuperseded(pod: JsonObject, owner: JsonObject): boolean {
  const differs = (label: string, current: string | undefined): boolean =>
    current !== undefined && (textAt(pod, 'metadata', 'labels', label) ?? current) !== current;
  if (owner.kind === 'StatefulSet')
    return differs('controller-revision-hash', textAt(owner, 'status', 'updateRevision'));
  const generation = textAt(owner, 'metadata', 'annotations', 'deprecated.daemonset.template.generation');
  if (owner.kind === 'DaemonSet') return differs('pod-template-generation', generation);
  if (owner.kind !== 'Deployment') return false;
  const running = new Map(containersOf(pod.spec).map((container) => [container.name, textAt(container, 'image')]));
  // Admission may put a mirror in front of an image's name.
  return containersOf(valueAt(owner, 'spec', 'template', 'spec')).some(
    (container) => running.get(container.name)?.endsWith(textAt(container, 'image') ?? '') === false,
  );
}

function hasPhase(pod: JsonObject, ...phases: readonly string[]): boolean {
  return phases.includes(textAt(pod, 'status', 'phase') ?? '');
}

function runningProblems({ owner, pods, claims = [] }: Evidence, eventIndex: EventIndex): Problem[] {
  const claimsByName = new Map(claims.map((claim) => [nameOf(claim), claim]));
  return pods
    .filter((pod) => !hasPhase(pod, 'Succeeded', 'Failed') && !conditionOf(pod, 'Ready', 'True'))
    .filter((pod) => !textAt(pod, 'metadata', 'deletionTimestamp'))
    .flatMap((pod) => {
      const problems = podProblems(pod, eventIndex, claimsByName);
      if (!isSuperseded(pod, owner)) return problems;
      return problems.map((problem) => ({
        ...problem,
        hopeless: false,
        message: `in an earlier revision, ${problem.message}`,
      }));
    });
}

function jobProblems(
  { owner, pods }: Evidence,
  eventIndex: EventIndex,
  running: readonly Problem[],
): readonly Problem[] {
  const byAge = pods.toSorted((a, b) => createdAt(a) - createdAt(b));
  const lastFailed = byAge.findLast((pod) => hasPhase(pod, 'Failed'));
  const attempt = lastFailed && podFailure(lastFailed, eventIndex);
  const health = job(owner);
  if (health.state === 'ready') return [];
  if (health.state !== 'failed') {
    if (!attempt || lastFailed !== byAge.at(-1)) return running;
    return [...running, { ...attempt, message: `an attempt failed: ${attempt.message}` }];
  }
  const cause = attempt ?? running[0];
  const newest = byAge.at(-1);
  return [
    {
      pod: newest && nameOf(newest),
      ...cause,
      cause: 'job-failed',
      message: phrase(health.message, cause?.message),
      hopeless: true,
      events: [...(cause?.events ?? []), ...eventIndex.about('Job', owner)],
    },
  ];
}

function problemsOf(evidence: Evidence, eventIndex: EventIndex): readonly (Problem | undefined)[] {
  const { owner, pods } = evidence;
  if (owner.kind === 'PersistentVolumeClaim') return [claimProblem(owner, eventIndex)];
  if (owner.kind === 'Pod') {
    if (hasPhase(owner, 'Failed')) return [{ ...podFailure(owner, eventIndex), hopeless: true }];
    return runningProblems({ ...evidence, pods: [owner] }, eventIndex);
  }
  const live = pods.filter((pod) => !hasPhase(pod, 'Succeeded', 'Failed'));
  const problems = [...runningProblems(evidence, eventIndex), creationProblem(owner, live, eventIndex) ?? []].flat();
  return owner.kind === 'Job' ? jobProblems(evidence, eventIndex, problems) : problems;
}

/** The main reason why the owner is not turning healthy. Nothing while it is merely starting. */
export function diagnose(evidence: Evidence): Finding | undefined {
  // Until the controller has seen this generation, its pods and events are about the one before.
  if (outdated(evidence.owner, observedGeneration(evidence.owner))) return undefined;
  const [problem] = problemsOf(evidence, indexEvents(evidence.events))
    .filter((found) => found !== undefined)
    .sort((a, b) => Number(!a.hopeless) - Number(!b.hopeless) || ORDER.indexOf(a.cause) - ORDER.indexOf(b.cause));
  if (!problem) return undefined;
  const { events, message, hopeless = false, previousLog = false, ...rest } = problem;
  return { ...rest, hopeless, message: oneLine(message), events: formatEvents(events), previousLog };
}
