import { connect } from '../cluster/index.js';
import { ApiError, faultOf } from '../kube/api-error.js';
import type { Cluster } from '../model/cluster.js';
import { failure } from '../model/diagnostic.js';
import type { StackOptions } from './options.js';

/** Gives the connection to a context; with none named, to the one that the options choose. */
export type Connect = (context?: string) => Promise<Cluster>;

/** Runs `body` with connections that are opened on demand, once for each context, and closed after it. */
export async function withConnections<T>(options: StackOptions, body: (connectTo: Connect) => Promise<T>): Promise<T> {
  const open = new Map<string | undefined, Promise<Cluster>>();
  try {
    return await body((context = options.context) => {
      const cluster = open.get(context) ?? connect({ ...options, context }, options.host);
      open.set(context, cluster);
      return cluster;
    });
  } catch (error) {
    throw explained(error);
  } finally {
    for (const settled of await Promise.allSettled(open.values()))
      if (settled.status === 'fulfilled') settled.value.close();
  }
}

/** A refusal that no stage has put in its own words is still an expected failure, not a bug. */
export function explained(error: unknown): unknown {
  if (!(error instanceof ApiError)) return error;
  const fault = faultOf(error) ?? 'invalid';
  if (fault === 'connection lost') {
    return failure('unreachable', `lost the connection to the cluster: ${error.message}`, {
      hint: 'run again once it is back',
    });
  }
  const hint =
    fault === 'forbidden' ? 'ask for that right; docs/record.md lists the least that kplan needs' : undefined;
  return failure(fault.replaceAll(' ', '-'), error.message, { hint });
}
