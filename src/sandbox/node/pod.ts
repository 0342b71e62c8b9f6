import { type JsonObject, numberAt, objectsAt, textAt } from '../../base/json.js';
import { isTerminating } from '../../kube/objects.js';
import { type Container, move, stopped, withImage } from './container.js';
import type { PodEvent } from './events.js';
import { nameOf, namespaceOf, uidOf } from './objects.js';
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

/** What stands in the way of starting containers now. */
export interface Obstacles {
  readonly mountErrors: readonly string[];
  /** By container name. */
  readonly configErrors: ReadonlyMap<string, string>;
  /** A needed Service with no ready pod. */
  readonly lacks?: string;
}

interface Progress {
  readonly state: PodState;
  readonly events: readonly PodEvent[];
  readonly wakeAt?: number;
}

export const DEADLINE_MESSAGE = 'Pod was active on the node longer than the specified deadline';

function specified(pod: JsonObject): Container[] {
  const read = (spec: JsonObject, role: Container['role']): Container => {
    const identity = { name: textAt(spec, 'name') ?? '', image: textAt(spec, 'image') ?? '' };
    return { ...identity, role, state: { is: 'new' }, restartCount: 0 };
  };
  return [
    ...objectsAt(pod, 'spec', 'initContainers').map((it) => read(it, it.restartPolicy ? 'sidecar' : 'init')),
    ...objectsAt(pod, 'spec', 'containers').map((it) => read(it, 'main')),
  ];
}

export function admit(pod: JsonObject, ip: string, now: number): PodState {
  return { ip, startedAt: now, containers: specified(pod), mounted: false, mountErrors: [] };
}

function succeeded({ state }: Container): boolean {
  return state.is === 'terminated' && state.exitCode === 0;
}

/** Whether the containers after this one must still wait for it. */
export function holdsUp(container: Container): boolean {
  if (container.role === 'init') return !succeeded(container);
  return container.role === 'sidecar' && (container.state.is === 'new' || container.state.is === 'waiting');
}

function ended(state: PodState, restartPolicy: string, now: number): PodState {
  const containers = state.containers.map((container) => stopped(container, restartPolicy, now));
  return { ...state, containers, end: containers.every(succeeded) ? 'Succeeded' : 'Failed' };
}

function isOver(containers: readonly Container[]): boolean {
  return (
    containers.some((it) => it.role === 'init' && it.state.is === 'terminated' && !succeeded(it)) ||
    containers.every((it) => it.role !== 'main' || it.state.is === 'terminated')
  );
}

/** Takes a pod as far as it gets by `now`. */
export function advance(pod: JsonObject, state: PodState, obstacles: Obstacles, now: number): Progress {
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

  const mountErrors = state.mounted ? [] : obstacles.mountErrors;
  const events: PodEvent[] = mountErrors
    .filter((message) => !state.mountErrors.includes(message))
    .map((message) => ({ type: 'Warning', reason: 'FailedMount', message }));
  const label = `${nameOf(pod)}_${namespaceOf(pod)}(${uidOf(pod)})`;
  const around = { ...obstacles, now, restartPolicy, script: scriptOf(pod), pod: label };
  const wanted = specified(pod);
  let held = mountErrors.length > 0;
  const containers = state.containers.map((before, index) => {
    let container = withImage(before, wanted[index]?.image ?? before.image, now);
    if (held) return container;
    const fieldPath = `spec.${container.role === 'main' ? 'containers' : 'initContainers'}{${container.name}}`;
    let step = move(container, around);
    for (; 'next' in step; step = move(container, around)) {
      container = step.next;
      events.push(...step.events.map((event) => ({ ...event, fieldPath })));
    }
    wakeAt = Math.min(wakeAt, step.wakeAt ?? Infinity);
    held = holdsUp(container);
    return container;
  });

  const next = { ...state, containers, mountErrors, mounted: mountErrors.length === 0 };
  if (isOver(containers)) return { state: ended(next, restartPolicy, now), events };
  return { state: next, events, ...(Number.isFinite(wakeAt) && { wakeAt }) };
}
