import { type JsonObject, objectAt, objectsAt, textAt, textsAt, valueAt } from '../../base/json.js';
import { isTerminating, matchesSelector, uidOf, versionOf } from '../../kube/objects.js';
import { quantity } from '../../kube/quantity.js';
import type { NodeContext } from './context.js';
import { annotationOf, labelsOf, NODE_NAME, nameOf, namespaceOf, pathOf } from './objects.js';
import { workQueue } from './queue.js';

const PROVISIONER = 'sandbox.kplan.dev/simulated';
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const VOLUMES = '/api/v1/persistentvolumes';

export const DEFAULT_CLASS = {
  metadata: { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: PROVISIONER,
  volumeBindingMode: 'WaitForFirstConsumer',
};

/** `binding` is a claim that will be bound in a moment; `problem` is one that keeps its pod off the node. */
export type ClaimState = 'bound' | 'binding' | { readonly problem: string };

function referenceTo(claim: JsonObject): JsonObject {
  const identity = { namespace: namespaceOf(claim), name: nameOf(claim), uid: uidOf(claim) };
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', ...identity };
}

function canBind(volume: JsonObject, claim: JsonObject): boolean {
  const same = (field: string): boolean => textAt(volume, 'spec', field) === textAt(claim, 'spec', field);
  const wanted = quantity(textAt(claim, 'spec', 'resources', 'requests', 'storage'));
  return (
    valueAt(volume, 'spec', 'claimRef') === undefined &&
    same('storageClassName') &&
    same('volumeMode') &&
    quantity(textAt(volume, 'spec', 'capacity', 'storage')) >= wanted &&
    textsAt(claim, 'spec', 'accessModes').every((mode) => textsAt(volume, 'spec', 'accessModes').includes(mode)) &&
    matchesSelector(objectAt(claim, 'spec', 'selector'), labelsOf(volume))
  );
}

/** The names of the claims that a pod mounts, those made for its ephemeral volumes included. */
export function claimsOf(pod: JsonObject): string[] {
  return objectsAt(pod, 'spec', 'volumes').flatMap((volume) =>
    volume.ephemeral ? `${nameOf(pod)}-${volume.name}` : (textAt(volume, 'persistentVolumeClaim', 'claimName') ?? []),
  );
}

/** The scheduler's part in binding: a claim that waited for a consumer gets a free volume, or a selected node. */
export async function prepareClaim(context: NodeContext, namespace: string, name: string): Promise<ClaimState> {
  const key = `${namespace}/${name}`;
  const path = pathOf('persistentvolumeclaims', key);
  const claim = context.claims.objects.get(key) ?? (await context.api.get(path));
  if (!claim) return { problem: `persistentvolumeclaim "${name}" not found` };
  if (isTerminating(claim)) return { problem: `persistentvolumeclaim "${name}" is being deleted` };
  if (textAt(claim, 'status', 'phase') === 'Bound') return 'bound';
  const volumes = [...context.volumes.objects.values()];
  if (volumes.some((volume) => textAt(volume, 'spec', 'claimRef', 'uid') === uidOf(claim))) return 'binding';
  const storageClass = context.classes.objects.get(textAt(claim, 'spec', 'storageClassName') ?? '');
  if (storageClass?.volumeBindingMode !== 'WaitForFirstConsumer' || textAt(claim, 'spec', 'volumeName')) {
    return { problem: 'pod has unbound immediate PersistentVolumeClaims' };
  }
  const free = volumes.find((volume) => canBind(volume, claim));
  if (free && !annotationOf(claim, SELECTED_NODE)) {
    await context.api.patch(`${VOLUMES}/${nameOf(free)}`, {
      metadata: { resourceVersion: versionOf(free), annotations: { 'pv.kubernetes.io/bound-by-controller': 'yes' } },
      spec: { claimRef: referenceTo(claim) },
    });
    return 'binding';
  }
  if (storageClass.provisioner === 'kubernetes.io/no-provisioner') {
    return { problem: "1 node(s) didn't find available persistent volumes to bind" };
  }
  if (!annotationOf(claim, SELECTED_NODE)) {
    await context.api.patch(path, { metadata: { annotations: { [SELECTED_NODE]: NODE_NAME } } });
  }
  if (storageClass.provisioner === PROVISIONER) return 'binding';
  return { problem: `persistentvolumeclaim "${name}" waits for the provisioner ${storageClass.provisioner}` };
}

function volumeFor(claim: JsonObject, storageClass: JsonObject | undefined): object {
  const name = `pvc-${uidOf(claim)}`;
  const { accessModes, storageClassName, volumeMode } = objectAt(claim, 'spec');
  const onNode = { key: 'kubernetes.io/hostname', operator: 'In', values: [NODE_NAME] };
  return {
    metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      accessModes,
      storageClassName,
      volumeMode,
      capacity: { storage: textAt(claim, 'spec', 'resources', 'requests', 'storage') },
      claimRef: referenceTo(claim),
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy ?? 'Delete',
      local: { path: `/simulated/${name}` },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
    },
  };
}

/** Makes a volume for each claim that the volume controller hands to our provisioner, and deletes released ones. */
export function runProvisioner({ api, claims, classes, volumes, report }: NodeContext): void {
  const provision = async (key: string): Promise<undefined> => {
    const claim = claims.objects.get(key);
    if (!claim || isTerminating(claim) || textAt(claim, 'spec', 'volumeName')) return;
    if (annotationOf(claim, 'volume.kubernetes.io/storage-provisioner') !== PROVISIONER) return;
    await api.create(VOLUMES, volumeFor(claim, classes.objects.get(textAt(claim, 'spec', 'storageClassName') ?? '')));
  };
  const reclaim = async (name: string): Promise<undefined> => {
    const volume = volumes.objects.get(name);
    if (!volume || isTerminating(volume) || annotationOf(volume, PROVISIONED_BY) !== PROVISIONER) return;
    if (textAt(volume, 'status', 'phase') !== 'Released') return;
    if (textAt(volume, 'spec', 'persistentVolumeReclaimPolicy') !== 'Delete') return;
    await api.remove(`${VOLUMES}/${name}`, { preconditions: { uid: uidOf(volume) } });
  };
  claims.onChange(workQueue(provision, report));
  volumes.onChange(workQueue(reclaim, report));
}
