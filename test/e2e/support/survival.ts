import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import type { StackRecord } from '../../../src/model/record.js';
import { type Cluster, type CommandOptions, folder } from './harness.js';

/** A name that no earlier run on a lasting sandbox has used. */
export function fresh(prefix: string): string {
  return `${prefix}-${Math.random().toString(36).slice(2, 7)}`;
}

export function inputOf(objects: readonly object[]): string {
  return folder({ 'all.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }) });
}

export function configMap(name: string, data: object = { key: 'value' }, more: object = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data, ...more };
}

function podTemplate(startMs: number, spec: object, container: object) {
  return {
    metadata: { labels: { app: 'test' }, annotations: { 'sandbox.kplan.dev/start-ms': String(startMs) } },
    spec: { ...spec, containers: [{ name: 'main', image: 'kplan.test/idle:1', ...container }] },
  };
}

export function job(metadata: object, { startMs = 20, spec = {}, container = {} } = {}) {
  const template = podTemplate(startMs, { restartPolicy: 'Never' }, container);
  return { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { ...spec, template } };
}

export function deployment(name: string, container: object = {}) {
  const spec = { selector: { matchLabels: { app: 'test' } }, template: podTemplate(20, {}, container) };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec };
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
