import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JsonObject, numberAt, objectAt, textAt } from '../base/json.js';
import { type Fault, faultOf, isPassing } from '../kube/api-error.js';
import { addressOf, uidOf, versionOf } from '../kube/objects.js';
import { passingFaults, type RetryPolicy, retry } from '../kube/retry.js';
import type { Address, Cluster, ClusterReader } from '../model/cluster.js';
import { failure } from '../model/diagnostic.js';
import type { StackKey } from '../model/record.js';
import type { Holder } from '../model/status.js';
import { recordName } from '../ownership/marks.js';

const DURATION_S = 24;
const RENEW_MS = 2000;
/** A holder that cannot renew stops writing this long before anyone else may start. */
const MARGIN_MS = 3000;
/** It goes on if, within this time, it finds that nobody has: the API server was down for everyone. */
const OUTAGE_MS = 120_000;
const POLL_MS = 250;
/** A renewal on a connection that has gone dead is not waited for any longer than this. */
const ATTEMPT_MS = 5000;
/** Tells apart two runs with one name, and lets a run know its own write after the reply was lost. */
const TOKEN = 'kplan.dev/holder-token';

export interface Lock {
  /** Aborts, with a `KplanError` as its reason, when the Lease is taken, deleted or cannot be renewed in time. */
  readonly lost: AbortSignal;
  /** Asks the server now, where `lost` may be seconds behind. */
  isHeld(): Promise<boolean>;
  release(): Promise<void>;
}

export interface LockWait {
  /** How long to wait for a holder that is alive. One that has stopped renewing is always waited out. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  readonly onWait?: (holder: Holder, expiresInMs: number) => void;
}

export function lockAddress(stack: StackKey, suffix = ''): Address {
  const name = recordName(stack) + suffix;
  return { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', namespace: stack.namespace, name };
}

/** Who holds the lock now. */
export async function lockHolder(cluster: ClusterReader, address: Address): Promise<Holder | undefined> {
  const lease = await cluster.get(address);
  return lease && leftMs(cluster, lease) > 0 ? holderOf(lease) : undefined;
}

/** Resolves, to the expired Lease if there is one, once nobody holds the lock. Writes nothing. */
export async function awaitUnlocked(
  cluster: ClusterReader,
  address: Address,
  wait: LockWait,
): Promise<JsonObject | undefined> {
  const began = Date.now();
  const first = await cluster.get(address);
  let lease = first;
  let told = false;
  while (first && lease && leftMs(cluster, lease) > 0) {
    const silent = leftMs(cluster, lease) < DURATION_S * 1000 - 2 * RENEW_MS;
    if (!told && (silent || wait.timeoutMs > 0)) {
      told = true;
      wait.onWait?.(holderOf(lease), leftMs(cluster, lease));
    }
    await sleep(POLL_MS, undefined, { signal: wait.signal });
    const before = lease;
    lease = await cluster.get(address);
    const alive = lease ? renewedAt(lease) !== renewedAt(before) : !silent;
    if (alive && Date.now() - began >= wait.timeoutMs) throw locked(address, holderOf(lease ?? before));
  }
  return lease;
}

export async function acquireLock(
  cluster: Cluster,
  address: Address,
  holder: string,
  wait: LockWait,
  policy: RetryPolicy,
): Promise<Lock> {
  const token = randomUUID();
  let expired: JsonObject | undefined;
  for (;;) {
    const { apiVersion, kind, namespace, name } = address;
    const resourceVersion = versionOf(expired);
    const claim = (): ReturnType<Cluster['write']> => {
      const now = microTime(cluster.now());
      const metadata = { name, namespace, resourceVersion, annotations: { [TOKEN]: token } };
      const spec = { holderIdentity: holder, leaseDurationSeconds: DURATION_S, acquireTime: now, renewTime: now };
      return cluster.write({ verb: expired ? 'update' : 'create', manifest: { apiVersion, kind, metadata, spec } });
    };
    try {
      return hold(cluster, (await retry(claim, policy)).object, token);
    } catch (error) {
      if (faultOf(error) !== 'conflict') throw error;
    }
    const current = await cluster.get(address);
    if (current && tokenOf(current) === token) return hold(cluster, current, token);
    expired = await awaitUnlocked(cluster, address, wait);
  }
}

/** Deletes the Lease, whoever holds it. A holder that is alive notices within seconds, and stops. */
export async function breakLock(
  cluster: Cluster,
  address: Address,
  when: 'always' | 'if expired',
): Promise<Holder | undefined> {
  const lease = await cluster.get(address);
  if (!lease || (when === 'if expired' && leftMs(cluster, lease) > 0)) return undefined;
  const resourceVersion = when === 'always' ? undefined : versionOf(lease);
  try {
    await retry(() => cluster.delete(address, { uid: uidOf(lease) ?? '', resourceVersion }), passingFaults(10_000));
  } catch (error) {
    // Another run has taken the lock since, and it is not the one that was to be stopped.
    if (faultOf(error) !== 'conflict') throw error;
  }
  return holderOf(lease);
}

function hold(cluster: Cluster, acquired: JsonObject, token: string): Lock {
  const address = addressOf(acquired);
  const lost = new AbortController();
  const released = new AbortController();
  let lease: JsonObject | undefined;
  let expiry: NodeJS.Timeout | undefined;
  let resume: (() => void) | undefined;
  const stopClock = (): void => {
    clearTimeout(expiry);
    resume?.();
  };
  const lose = (cause: string): void => {
    lost.abort(failure('lock-lost', `this run lost the lock ${address.name}: ${cause}`, { hint: 'run again' }));
    stopClock();
  };
  const pause = (): void => {
    resume = cluster.pauseWrites(`the lock ${address.name} must be renewed first`);
    expiry = setTimeout(() => lose('it could not be renewed in time'), OUTAGE_MS).unref();
  };
  // Others count from the time in the Lease, however late its reply came.
  const extend = (renewed: JsonObject): void => {
    lease = renewed;
    stopClock();
    if (released.signal.aborted || lost.signal.aborted) return;
    const safeMs = leftMs(cluster, renewed) - MARGIN_MS;
    if (safeMs > 0) expiry = setTimeout(pause, safeMs).unref();
    else pause();
  };
  extend(acquired);

  const renew = async (): Promise<void> => {
    const known = lease ?? (await cluster.get(address));
    if (released.signal.aborted || lost.signal.aborted) return;
    if (!known) return lose('it was removed');
    if (tokenOf(known) !== token) return lose(`${holderOf(known).name} has taken it`);
    lease = undefined;
    // The UID keeps this update from creating the Lease again after `kplan unlock`.
    const manifest = { ...known, spec: { ...objectAt(known, 'spec'), renewTime: microTime(cluster.now()) } };
    extend((await cluster.write({ verb: 'update', manifest })).object);
  };
  const renewing = (async (): Promise<void> => {
    while (!lost.signal.aborted) {
      await sleep(lease ? RENEW_MS : POLL_MS, undefined, { signal: released.signal }).catch(() => undefined);
      if (released.signal.aborted) return;
      await Promise.race([renew().catch(() => undefined), sleep(ATTEMPT_MS, undefined, { ref: false })]);
    }
  })();

  return {
    lost: lost.signal,
    isHeld: async () => tokenOf(await cluster.get(address)) === token,
    async release(): Promise<void> {
      if (released.signal.aborted) return;
      released.abort();
      stopClock();
      if (lost.signal.aborted) return;
      await renewing;
      const remove = async (): Promise<void> => {
        const known = lease ?? (await cluster.get(address));
        if (!known || tokenOf(known) !== token) return;
        lease = undefined;
        const resourceVersion = versionOf(known);
        await cluster.delete(address, { uid: uidOf(known) ?? '', resourceVersion });
      };
      // A Lease that cannot be deleted expires by itself.
      const allowanceMs = (fault: Fault): number => (isPassing(fault) || fault === 'conflict' ? 10_000 : 0);
      await retry(remove, { allowanceMs }).catch(() => undefined);
    },
  };
}

function locked({ name, namespace }: Address, holder: Holder): Error {
  const stack = name.replace(/^kplan\./, '');
  return failure('locked', `stack ${stack} is locked by ${holder.name}, since ${holder.since}`, {
    hint: `wait for that run with --lock-timeout 5m, or stop it with \`kplan unlock --stack ${stack} --state-namespace ${namespace}\``,
  });
}

function holderOf(lease: JsonObject): Holder {
  const since = (textAt(lease, 'spec', 'acquireTime') ?? '').replace(/\.\d+Z$/, 'Z');
  return { name: textAt(lease, 'spec', 'holderIdentity') ?? 'nobody', since };
}

function tokenOf(lease: JsonObject | undefined): string | undefined {
  return textAt(lease, 'metadata', 'annotations', TOKEN);
}

function renewedAt(lease: JsonObject): number {
  return Date.parse(textAt(lease, 'spec', 'renewTime') ?? '') || 0;
}

function leftMs(cluster: ClusterReader, lease: JsonObject): number {
  return renewedAt(lease) + (numberAt(lease, 'spec', 'leaseDurationSeconds') ?? 0) * 1000 - cluster.now();
}

function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}
