import { type JsonObject, numberAt, objectsAt, textAt } from '../../../base/json.js';
import { isTerminating, uidOf } from '../../../kube/objects.js';
import type { PodEvent } from '../events.js';
import { nameOf, namespaceOf } from '../objects.js';
import { type Container, nextTransition, type StartErrors, stopped, withImage } from './container.js';
import { scriptOf } from './script.js';

/** What the kubelet knows of one pod. */
export interface PodState {
  readonly ip: string;
  readonly startedAt: number;
  /** Init containers first, in order. */
  readonly containers: readonly Container[];
  /** True once its volumes are there. */
  readonly mounted: boolean;
  readonly mountErrors: readonly string[];
  readonly end?: 'Succeeded' | 'Failed' | 'DeadlineExceeded';
}

interface Progress {
  readonly state: PodState;
  readonly events: readonly PodEvent[];
  readonly wakeAt?: number;
}

export const DEADLINE_MESSAGE = 'Pod was active on the node longer than the specified deadline';

function containersOf(pod: JsonObject): Container[] {
  const read = (spec: JsonObject, role: Container['role']): Container => {
    const identity = { name: textAt(spec, 'name') ?? '', image: textAt(spec, 'image') ?? '' };
    return { ...identity, role, state: { is: 'new' }, restartCount: 0 };
  };
  return [
    ...objectsAt(pod, 'spec', 'initContainers').map((spec) => read(spec, spec.restartPolicy ? 'sidecar' : 'init')),
    ...objectsAt(pod, 'spec', 'containers').map((spec) => read(spec, 'main')),
  ];
}

export function admit(pod: JsonObject, ip: string, now: number): PodState {
  return { ip, startedAt: now, containers: containersOf(pod), mounted: false, mountErrors: [] };
}

function succeeded({ state }: Container): boolean {
  return state.is === 'terminated' && state.exitCode === 0;
}

/** Whether the containers after this one must still wait for it. */
export function blocksLaterContainers(container: Container): boolean {
  if (container.role === 'init') return !succeeded(container);
  return container.role === 'sidecar' && (container.state.is === 'new' || container.state.is === 'waiting');
}

function ended(state: PodState, restartPolicy: string, now: number): PodState {
  const containers = state.containers.map((container) => stopped(container, restartPolicy, now));
  return { ...state, containers, end: containers.every(succeeded) ? 'Succeeded' : 'Failed' };
}

function isFinished(containers: readonly Container[]): boolean {
  return (
    containers.some(({ role, state }) => role === 'init' && state.is === 'terminated' && state.exitCode !== 0) ||
    containers.every(({ role, state }) => role !== 'main' || state.is === 'terminated')
  );
}

/** Makes every change of state that is due by `now`. */
export function advance(pod: JsonObject, state: PodState, startErrors: StartErrors, now: number): Progress {
  if (state.end) return { state, events: [] };
  const restartPolicy = textAt(pod, 'spec', 'restartPolicy') ?? 'Always';
  if (isTerminating(pod)) return { state: ended(state, restartPolicy, now), events: [] };
  let wakeAt = state.startedAt + 1000 * (numberAt(pod, 'spec', 'activeDeadlineSeconds') ?? Infinity);
  if (now >= wakeAt) {
    return {
      state: { ...ended(state, restartPolicy, now), end: 'DeadlineExceeded' },
      events: [{ type: 'Normal', reason: 'DeadlineExceeded', message: DEADLINE_MESSAGE }],
    };
  }

  const mountErrors = state.mounted ? [] : startErrors.mountErrors;
  const events: PodEvent[] = mountErrors
    .filter((message) => !state.mountErrors.includes(message))
    .map((message) => ({ type: 'Warning', reason: 'FailedMount', message }));
  const label = `${nameOf(pod)}_${namespaceOf(pod)}(${uidOf(pod)})`;
  const context = { ...startErrors, now, restartPolicy, script: scriptOf(pod), pod: label };
  const wanted = containersOf(pod);
  let blocked = mountErrors.length > 0;
  const containers = state.containers.map((before, index) => {
    let container = withImage(before, wanted[index]?.image ?? before.image, now);
    if (blocked) return container;
    const fieldPath = `spec.${container.role === 'main' ? 'containers' : 'initContainers'}{${container.name}}`;
    let step = nextTransition(container, context);
    for (; 'next' in step; step = nextTransition(container, context)) {
      container = step.next;
      events.push(...step.events.map((event) => ({ ...event, fieldPath })));
    }
    wakeAt = Math.min(wakeAt, step.wakeAt ?? Infinity);
    blocked = blocksLaterContainers(container);
    return container;
  });

  const next = { ...state, containers, mountErrors, mounted: mountErrors.length === 0 };
  if (isFinished(containers)) return { state: ended(next, restartPolicy, now), events };
  return { state: next, events, ...(Number.isFinite(wakeAt) && { wakeAt }) };
}
