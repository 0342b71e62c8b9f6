export interface FieldCause {
  readonly field: string;
  readonly message: string;
}

interface Particulars {
  /** The `reason` of the server's Status, or `NoKind` for a kind or version that is not served. */
  readonly reason?: string;
  readonly causes?: readonly FieldCause[];
  readonly retryAfterMs?: number;
}

/** A request that failed. `status` is 0 when no reply came. */
export class ApiError extends Error {
  override readonly name: string = 'ApiError';
  readonly status: number;
  readonly reason: string;
  readonly causes: readonly FieldCause[];
  readonly retryAfterMs: number | undefined;

  constructor(status: number, message: string, { reason = '', causes = [], retryAfterMs }: Particulars = {}) {
    super(message);
    this.status = status;
    this.reason = reason;
    this.causes = causes;
    this.retryAfterMs = retryAfterMs;
  }
}

export type Fault =
  | 'connection lost'
  | 'throttled'
  | 'server error'
  | 'storage conflict'
  | 'webhook unreachable'
  | 'kind not served'
  | 'terminating'
  | 'unauthorized'
  | 'forbidden'
  | 'not found'
  | 'conflict'
  | 'quota'
  | 'denied'
  | 'invalid';

/** The first row that fits wins. The status alone misleads: server-side apply reports a bad field as a 500. */
const FAULTS: readonly (readonly [Fault, (error: ApiError) => boolean])[] = [
  ['kind not served', ({ reason }) => reason === 'NoKind'],
  ['connection lost', ({ status }) => status === 0],
  [
    'denied',
    says(/admission webhook ".*" denied the request|ValidatingAdmissionPolicy .* denied|violates PodSecurity/),
  ],
  ['webhook unreachable', says(/failed calling webhook|conversion webhook for .* failed|failed to call webhook/)],
  ['invalid', says(/failed to create typed (patch|live) object|failed to convert new object|request is too large/)],
  [
    'invalid',
    says(
      /failed to (create manager for existing|prune) fields|larger than max|failed to merge config|not declared in schema/,
    ),
  ],
  // A health check node port that is taken is a 500.
  ['invalid', says(/port is already allocated/)],
  ['throttled', ({ status }) => status === 429],
  ['storage conflict', says(/etcdserver:|cannot be fulfilled on resourcequotas|status unknown for quota/i)],
  ['terminating', says(/because it is being terminated|custom resource definition is terminating/)],
  ['server error', ({ status }) => status >= 500 || status === 408],
  ['unauthorized', ({ status }) => status === 401],
  ['quota', says(/exceeded quota:/)],
  ['forbidden', ({ status }) => status === 403],
  ['not found', ({ status }) => status === 404],
  ['conflict', ({ status }) => status === 409],
];

function says(pattern: RegExp): (error: ApiError) => boolean {
  return ({ message }) => pattern.test(message);
}

/** The one place that says what a failed request means. Undefined for anything that is not an `ApiError`. */
export function faultOf(error: unknown): Fault | undefined {
  if (!(error instanceof ApiError)) return undefined;
  return FAULTS.find(([, fits]) => fits(error))?.[0] ?? 'invalid';
}

/** Faults of the way to the server or of the server itself, which say nothing about the request. */
export function isPassing(fault: Fault | undefined): boolean {
  return (
    fault === 'connection lost' || fault === 'throttled' || fault === 'server error' || fault === 'storage conflict'
  );
}

/**
 * Whether server-side apply itself cannot take what a create or a patch may: a body with repeated or missing list keys,
 * or an object whose `managedFields` no longer fit its schema.
 */
export function applyLimit(error: unknown): 'body' | 'managed fields' | undefined {
  const message = error instanceof ApiError ? error.message : '';
  if (/failed to create typed patch object/.test(message))
    return /duplicate entries|associative list/.test(message) ? 'body' : undefined;
  return /failed to (create typed live object|create manager for existing|prune fields|convert|merge config)|not declared in schema/.test(
    message,
  )
    ? 'managed fields'
    : undefined;
}

/** RBAC's own refusal, as against an admission plugin's 403. */
export function lacksRight(error: unknown): boolean {
  return (
    faultOf(error) === 'forbidden' && /cannot \w+ resource|attempting to grant RBAC/.test((error as Error).message)
  );
}

/** Resolves to `fallback` when the user may not make the request. */
export async function unlessForbidden<T, F>(request: Promise<T>, fallback: F): Promise<T | F> {
  try {
    return await request;
  } catch (error) {
    if (faultOf(error) === 'forbidden') return fallback;
    throw error;
  }
}

/** Whether the server has answered, if only with a refusal. */
export function isAnswer(error: unknown): error is ApiError {
  return error instanceof ApiError && faultOf(error) !== 'connection lost';
}

/** Resolves to the server's refusal in place of throwing it. */
export function answerTo<T>(request: Promise<T>): Promise<T | ApiError> {
  return request.catch((error: unknown) => (isAnswer(error) ? error : Promise.reject(error)));
}
