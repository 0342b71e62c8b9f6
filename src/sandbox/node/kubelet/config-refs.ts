import { type JsonObject, objectsAt, textAt, valueAt } from '../../../base/json.js';
import { namespaceOf } from '../objects.js';

export type ConfigKind = 'secret' | 'configmap';

/** A Secret or ConfigMap that a pod cannot start without, and the keys that it must have. */
export interface ConfigRef {
  readonly kind: ConfigKind;
  readonly name: string;
  readonly keys: readonly string[];
  /** The volume that mounts it, or else the container that reads it. */
  readonly volume?: string;
  readonly container?: string;
}

const FIELDS = [
  { kind: 'secret', volume: 'secret', envFrom: 'secretRef', env: 'secretKeyRef' },
  { kind: 'configmap', volume: 'configMap', envFrom: 'configMapRef', env: 'configMapKeyRef' },
] as const;

function requiredRef(
  kind: ConfigKind,
  reference: unknown,
  usedBy: Pick<ConfigRef, 'volume' | 'container'>,
): ConfigRef[] {
  const name = textAt(reference, 'name') ?? textAt(reference, 'secretName');
  if (!name || valueAt(reference, 'optional') === true) return [];
  const keys = [reference, ...objectsAt(reference, 'items')].flatMap((item) => textAt(item, 'key') ?? []);
  return [{ kind, name, keys, ...usedBy }];
}

/** Only pods with a `sandbox/` image are checked: real images often mount what an operator would have made. */
export function requiredConfig(pod: JsonObject): ConfigRef[] {
  const containers = [...objectsAt(pod, 'spec', 'initContainers'), ...objectsAt(pod, 'spec', 'containers')];
  if (!containers.some((container) => textAt(container, 'image')?.startsWith('sandbox/'))) return [];
  return FIELDS.flatMap((field) => [
    ...objectsAt(pod, 'spec', 'volumes').flatMap((volume) =>
      [volume, ...objectsAt(volume, 'projected', 'sources')].flatMap((source) =>
        requiredRef(field.kind, source[field.volume], { volume: textAt(volume, 'name') }),
      ),
    ),
    ...containers.flatMap((container) =>
      [
        ...objectsAt(container, 'envFrom').map((source) => source[field.envFrom]),
        ...objectsAt(container, 'env').map((variable) => valueAt(variable, 'valueFrom', field.env)),
      ].flatMap((reference) => requiredRef(field.kind, reference, { container: textAt(container, 'name') })),
    ),
    // Every pod mounts the cluster's CA, which a new namespace gets a moment after its ServiceAccount.
  ]).filter(({ name }) => name !== 'kube-root-ca.crt');
}

/** What the kubelet would say if `found`, the object that `ref` names, is absent or lacks a key. */
export function configError(pod: JsonObject, ref: ConfigRef, found: JsonObject | undefined): string | undefined {
  const prefix = ref.volume ? `MountVolume.SetUp failed for volume "${ref.volume}" : ` : '';
  if (!found) return `${prefix}${ref.kind} "${ref.name}" not found`;
  const key = ref.keys.find(
    (name) => (valueAt(found, 'data', name) ?? valueAt(found, 'binaryData', name)) === undefined,
  );
  if (key === undefined) return undefined;
  const secret = ref.kind === 'secret';
  if (ref.volume) {
    return `${prefix}${secret ? 'references non-existent secret' : 'configmap references non-existent config'} key: ${key}`;
  }
  return `couldn't find key ${key} in ${secret ? 'Secret' : 'ConfigMap'} ${namespaceOf(pod)}/${ref.name}`;
}
