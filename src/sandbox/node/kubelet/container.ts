import type { PodEvent } from '../events.js';
import type { PodScript } from './script.js';

/** One run of a container, from a start to an exit. */
export interface ContainerRun {
  readonly startedAt: number;
  /** A Service that it needed at its start, and that had no ready pod. */
  readonly unreadyService?: string;
}

export interface FinishedRun extends ContainerRun {
  readonly finishedAt: number;
  readonly exitCode: number;
}

type RunningState = { readonly is: 'running'; readonly probe: 'pending' | 'passing' | 'failing' } & ContainerRun;

type ContainerState =
  | { readonly is: 'new' }
  | { readonly is: 'waiting'; readonly reason: string; readonly message: string; readonly until?: number }
  | RunningState
  | ({ readonly is: 'terminated' } & FinishedRun);

export interface Container {
  readonly name: string;
  readonly image: string;
  /** A sidecar is an init container that keeps running. */
  readonly role: 'init' | 'sidecar' | 'main';
  readonly state: ContainerState;
  readonly restartCount: number;
  readonly last?: FinishedRun;
}

/** What keeps a pod's containers from starting, or makes them crash at once. */
export interface StartErrors {
  readonly mountErrors: readonly string[];
  /** By container name. */
  readonly configErrors: ReadonlyMap<string, string>;
  /** A needed Service with no ready pod. */
  readonly unreadyService?: string;
}

/** Everything outside a container that decides what it does next. */
interface ContainerContext extends StartErrors {
  readonly now: number;
  /** As the kubelet names a pod in messages. */
  readonly pod: string;
  readonly restartPolicy: string;
  readonly script: PodScript;
}

/** A change of state with its events, or else the time at which one is due, if any is. */
type Transition = { readonly next: Container; readonly events: readonly PodEvent[] } | { readonly wakeAt?: number };

const PULL_RETRY_MS = 1000;
const CRASH_MS = 100;
const MAX_BACK_OFF_S = 10;

function event(type: PodEvent['type'], reason: string, message: string): PodEvent {
  return { type, reason, message };
}

function waiting(container: Container, reason: string, message: string, until?: number): Container {
  return { ...container, state: { is: 'waiting', reason, message, until } };
}

function pulling({ image }: Container): PodEvent {
  return event('Normal', 'Pulling', `Pulling image "${image}"`);
}

function failToPull(container: Container, now: number): Transition {
  const { image, state } = container;
  const cause = `failed to pull and unpack image "${image}": not found`;
  if (state.is === 'waiting' && state.reason === 'ImagePullBackOff') return {};
  if (state.is === 'waiting' && state.reason === 'ErrImagePull') {
    const message = `Back-off pulling image "${image}"`;
    return {
      next: waiting(container, 'ImagePullBackOff', message),
      events: [event('Normal', 'BackOff', message), event('Warning', 'Failed', 'Error: ImagePullBackOff')],
    };
  }
  const failures = [`Failed to pull image "${image}": ${cause}`, 'Error: ErrImagePull'];
  return {
    next: waiting(container, 'ErrImagePull', cause, now + PULL_RETRY_MS),
    events: [pulling(container), ...failures.map((message) => event('Warning', 'Failed', message))],
  };
}

function tryStart(container: Container, { now, unreadyService, configErrors }: ContainerContext): Transition {
  const { name, image, role, state, last } = container;
  if (state.is === 'waiting' && state.until !== undefined && now < state.until) return { wakeAt: state.until };
  if (/^sandbox\/missing($|[:@])/.test(image)) return failToPull(container, now);
  const pull = state.is === 'new' ? [pulling(container)] : [];
  const message = configErrors.get(name);
  if (message) {
    if (state.is === 'waiting' && state.message === message) return {};
    return {
      next: waiting(container, 'CreateContainerConfigError', message),
      events: [...pull, event('Warning', 'Failed', `Error: ${message}`)],
    };
  }
  const run = { startedAt: now, unreadyService: role === 'main' ? unreadyService : undefined };
  const restartCount = container.restartCount + (last ? 1 : 0);
  return {
    next: { ...container, restartCount, state: { is: 'running', probe: 'pending', ...run } },
    events: [...pull, event('Normal', 'Started', `Started container ${name}`)],
  };
}

/** How long a run lasts, and its exit code. Undefined for one that never exits. */
function plannedExit(
  role: Container['role'],
  run: ContainerRun,
  context: ContainerContext,
): { ms: number; code: number } | undefined {
  const { script, restartPolicy } = context;
  if (role === 'sidecar') return undefined;
  if (role === 'init') return { ms: script.initExit ? CRASH_MS : 0, code: script.initExit };
  if (run.unreadyService) return { ms: Math.min(CRASH_MS, script.startMs), code: 1 };
  if (script.exit === undefined && restartPolicy === 'Always') return undefined;
  return { ms: script.startMs, code: script.exit ?? 0 };
}

function finish(container: Container, run: FinishedRun, { restartPolicy, pod, now }: ContainerContext): Transition {
  const restarts =
    run.exitCode === 0 ? restartPolicy === 'Always' && container.role === 'main' : restartPolicy !== 'Never';
  if (!restarts) return { next: { ...container, state: { ...run, is: 'terminated' } }, events: [] };
  const seconds = Math.min(MAX_BACK_OFF_S, 2 ** container.restartCount);
  const message = `back-off ${seconds}s restarting failed container=${container.name} pod=${pod}`;
  return {
    next: waiting({ ...container, last: run }, 'CrashLoopBackOff', message, now + seconds * 1000),
    events: [event('Warning', 'BackOff', `Back-off restarting failed container ${container.name} in pod ${pod}`)],
  };
}

function keepRunning(container: Container, state: RunningState, context: ContainerContext): Transition {
  const { now, script, restartPolicy } = context;
  const end = plannedExit(container.role, state, context);
  const endsAt = end && state.startedAt + end.ms;
  if (end && now >= state.startedAt + end.ms) {
    return finish(container, { ...state, finishedAt: now, exitCode: end.code }, context);
  }
  // A container that is about to crash never turns ready, so that a crash loop cannot pass for healthy between two crashes.
  if (container.role === 'init' || state.unreadyService || (end && restartPolicy === 'Always'))
    return { wakeAt: endsAt };
  const readyAt = state.startedAt + (end || container.role === 'sidecar' ? 0 : script.startMs);
  if (state.probe === 'pending' && now < readyAt) return { wakeAt: readyAt };
  const probe = script.ready || container.role === 'sidecar' ? 'passing' : 'failing';
  if (probe === state.probe) return { wakeAt: endsAt };
  const message = 'Readiness probe failed: HTTP probe failed with statuscode: 503';
  return {
    next: { ...container, state: { ...state, probe } },
    // A kubelet reports every failure, and one or two are normal at a start.
    events: probe === 'failing' ? Array.from({ length: 3 }, () => event('Warning', 'Unhealthy', message)) : [],
  };
}

export function nextTransition(container: Container, context: ContainerContext): Transition {
  const { state } = container;
  if (state.is === 'terminated') return {};
  return state.is === 'running' ? keepRunning(container, state, context) : tryStart(container, context);
}

/** The container after the kubelet has stopped it. A server exits with 0; a task that is cut short, with SIGTERM's 143. */
export function stopped(container: Container, restartPolicy: string, now: number): Container {
  const { state, last, role } = container;
  if (state.is === 'waiting' && last) return { ...container, state: { ...last, is: 'terminated' } };
  if (state.is !== 'running') return container;
  const exitCode = role === 'sidecar' || (role === 'main' && restartPolicy === 'Always') ? 0 : 143;
  return { ...container, state: { ...state, is: 'terminated', finishedAt: now, exitCode } };
}

/** The container after its image was changed in place, which starts it afresh. */
export function withImage(container: Container, image: string, now: number): Container {
  const { state } = container;
  if (image === container.image || state.is === 'terminated') return container;
  const last = state.is === 'running' ? { ...state, finishedAt: now, exitCode: 0 } : container.last;
  return { ...container, image, last, state: { is: 'new' } };
}
