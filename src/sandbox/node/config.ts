import { type JsonObject, objectsAt, textAt, valueAt } from '../../base/json.js';
import { namespaceOf } from './objects.js';

export type ConfigKind = 'secret' | 'configmap';

/** A Secret or ConfigMap that a pod cannot start without, and the keys that it must have. */
export interface ConfigNeed {
  readonly kind: ConfigKind;
  readonly name: string;
  readonly keys: readonly string[];
  /** What it holds up: one volume, or else one container. */
  readonly volume?: string;
  readonly container?: string;
}

const FIELDS = [
  { kind: 'secret', volume: 'secret', envFrom: 'secretRef', env: 'secretKeyRef' },
  { kind: 'configmap', volume: 'configMap', envFrom: 'configMapRef', env: 'configMapKeyRef' },
] as const;

function needOf(kind: ConfigKind, reference: unknown, user: Pick<ConfigNeed, 'volume' | 'container'>): ConfigNeed[] {
  const name = textAt(reference, 'name') ?? textAt(reference, 'secretName');
  if (!name || valueAt(reference, 'optional') === true) return [];
  const keys = [reference, ...objectsAt(reference, 'items')].flatMap((item) => textAt(item, 'key') ?? []);
  return [{ kind, name, keys, ...user }];
}

/** Only pods with a `sandbox/` image have needs: real images often mount what an operator would have made. */
export function configNeeds(pod: JsonObject): ConfigNeed[] {
  const containers = [...objectsAt(pod, 'spec', 'initContainers'), ...objectsAt(pod, 'spec', 'containers')];
  if (!containers.some((container) => textAt(container, 'image')?.startsWith('sandbox/'))) return [];
  return FIELDS.flatMap((field) => [
    ...objectsAt(pod, 'spec', 'volumes').flatMap((volume) =>
      [volume, ...objectsAt(volume, 'projected', 'sources')].flatMap((source) =>
        needOf(field.kind, source[field.volume], { volume: textAt(volume, 'name') }),
      ),
    ),
    ...containers.flatMap((container) =>
      [
        ...objectsAt(container, 'envFrom').map((source) => source[field.envFrom]),
        ...objectsAt(container, 'env').map((variable) => valueAt(variable, 'valueFrom', field.env)),
      ].flatMap((reference) => needOf(field.kind, reference, { container: textAt(container, 'name') })),
    ),
    // Every pod mounts the cluster's CA, which a new namespace gets a moment after its ServiceAccount.
  ]).filter(({ name }) => name !== 'kube-root-ca.crt');
}

/** What the kubelet would say if `found`, the object that a need names, does not meet it. */
export function shortfall(pod: JsonObject, need: ConfigNeed, found: JsonObject | undefined): string | undefined {
  const prefix = need.volume ? `MountVolume.SetUp failed for volume "${need.volume}" : ` : '';
  if (!found) return `${prefix}${need.kind} "${need.name}" not found`;
  const key = need.keys.find((it) => (valueAt(found, 'data', it) ?? valueAt(found, 'binaryData', it)) === undefined);
  if (key === undefined) return undefined;
  const secret = need.kind === 'secret';
  if (need.volume) {
    return `${prefix}${secret ? 'references non-existent secret' : 'configmap references non-existent config'} key: ${key}`;
  }
  return `couldn't find key ${key} in ${secret ? 'Secret' : 'ConfigMap'} ${namespaceOf(pod)}/${need.name}`;
}
