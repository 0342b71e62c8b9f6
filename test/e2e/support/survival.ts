import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import type { StackRecord } from '../../../src/model/record.js';
import { type Cluster, type CommandOptions, folder } from './harness.js';

export function inputOf(objects: readonly object[]): string {
  return folder({ 'all.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }) });
}

/** Runs a command that must succeed. */
export async function succeed(cluster: Cluster, args: readonly string[], options?: CommandOptions) {
  const result = await cluster.kplan(args, options);
  expect(result.code, `kplan ${args.join(' ')}\n${result.all.slice(-6000)}`).toBe(0);
  return result;
}

/** The objects of these kinds in a namespace, as `kind/name`, but for those that Kubernetes puts in each. */
export async function contents(cluster: Cluster, namespace: string, kinds = 'configmaps,secrets,leases,jobs,pods') {
  const names = await cluster.kubectl(['get', kinds, '-n', namespace, '-o', 'name']);
  return names.split('\n').filter((name) => name && name !== 'configmap/kube-root-ca.crt');
}

/** A record that fits in its head, read without kplan's own code. */
export async function recordOf(cluster: Cluster, stack: string, namespace: string): Promise<StackRecord | undefined> {
  const head = await cluster.get('secret', `kplan.${stack}`, namespace);
  return head && JSON.parse(gunzipSync(Buffer.from(head.data.record, 'base64')).toString());
}
