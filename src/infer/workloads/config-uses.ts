import { compareText, groupBy } from '../../base/collections.js';
import { type Json, type JsonObject, objectAt, objectsAt, textAt } from '../../base/json.js';
import type { ConfigUse } from '../../model/dependency.js';
import type { Resource } from '../../model/resource.js';
import type { Catalog } from '../catalog.js';
import { namesAt, valuesAt } from '../fields.js';
import type { Workload } from './pods.js';

/** One place where a pod reads a ConfigMap or Secret of the input. */
export interface ConfigRead {
  readonly config: Resource;
  /** Absent for all of them. */
  readonly keys?: readonly string[];
  readonly atStart: boolean;
}

function configAt(catalog: Catalog, { resource }: Workload, kind: string, source?: Json): Resource | undefined {
  const name = textAt(source, 'name') ?? textAt(source, 'secretName');
  return name === undefined ? undefined : catalog.find(kind, resource.ref.namespace, name);
}

/** The read behind one item of `env` or `envFrom`. */
export function environmentRead(catalog: Catalog, workload: Workload, item: JsonObject): ConfigRead | undefined {
  const from = objectAt(item, 'valueFrom');
  const config =
    configAt(catalog, workload, 'ConfigMap', from.configMapKeyRef ?? item.configMapRef) ??
    configAt(catalog, workload, 'Secret', from.secretKeyRef ?? item.secretRef);
  const key = textAt(from.configMapKeyRef ?? from.secretKeyRef, 'key');
  return config && { config, keys: key === undefined ? undefined : [key], atStart: true };
}

export function volumeReads(catalog: Catalog, workload: Workload): ConfigRead[] {
  const mounts = groupBy(
    workload.containers.flatMap((container) =>
      objectsAt(container, 'volumeMounts').map((mount) => ({
        mount,
        // An init container has ended by the time that the kubelet refreshes the files.
        ends: container.restartPolicy !== 'Always' && objectsAt(workload.spec, 'initContainers').includes(container),
      })),
    ),
    ({ mount }) => mount.name,
  );
  return objectsAt(workload.spec, 'volumes').flatMap((volume) =>
    [volume, ...valuesAt(volume, 'projected.sources')].flatMap((entry) => {
      const isSecret = objectAt(entry).secret !== undefined;
      const source = objectAt(entry, isSecret ? 'secret' : 'configMap');
      const config = configAt(catalog, workload, isSecret ? 'Secret' : 'ConfigMap', source);
      if (!config) return [];
      const items = namesAt(source, 'items.key');
      const keys = items.length > 0 ? items : undefined;
      return (mounts.get(volume.name) ?? [{ mount: {}, ends: false }]).map(({ mount, ends }) => {
        const file = textAt(mount, 'subPath');
        const mounted = file && !keys && keysOf(config).includes(file) ? [file] : undefined;
        return { config, keys: mounted ?? keys, atStart: ends || Boolean(file || textAt(mount, 'subPathExpr')) };
      });
    }),
  );
}

export function keysOf({ manifest }: Resource): string[] {
  return Object.keys(objectAt(manifest, 'data')).sort(compareText);
}

/** The text under a key, decoded if it is a Secret's. It must never reach a reason or a diagnostic. */
export function contentOf({ manifest, ref }: Resource, key: string): string {
  const value = textAt(manifest, 'data', key) ?? '';
  return ref.kind === 'Secret' ? Buffer.from(value, 'base64').toString() : value;
}

/** At most two for a workload and a config: what it reads at start, and what the kubelet refreshes. */
export function configUsesOf(catalog: Catalog, workloads: readonly Workload[]): ConfigUse[] {
  const uses = workloads.flatMap((workload) => {
    const items = workload.containers.flatMap((container) =>
      ['env', 'envFrom'].flatMap((key) => objectsAt(container, key)),
    );
    const reads = items.flatMap((item) => environmentRead(catalog, workload, item) ?? []);
    return [...reads, ...volumeReads(catalog, workload)].map((read) => ({ ...read, workload: workload.resource.id }));
  });
  return [...groupBy(uses, ({ workload, config, atStart }) => `${workload}\n${config.id}\n${atStart}`)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, same]) => {
      const use = { workload: same[0].workload, config: same[0].config.id, atStart: same[0].atStart };
      const keys = [...new Set(same.flatMap((read) => read.keys ?? []))].sort(compareText);
      return same.every((read) => read.keys) ? { ...use, keys } : use;
    });
}
