// The lists of built-in kinds that a strategic merge patch merges item by item. It replaces any other list.
import type { FieldPath } from '../../base/json.js';
import { builtinKind } from '../../kube/kinds.js';
import type { GroupKind } from '../../model/id.js';

/** The fields that identify an item. A list of plain values has none. */
export type MergeKeys = readonly string[];

/** By the end of the list's path, without indexes. */
const MERGE_KEYS: readonly (readonly [path: RegExp, keys: MergeKeys])[] = [
  [/\.metadata\.finalizers$/, []],
  [/\.metadata\.ownerReferences$/, ['uid']],
  [/\.spec\.(?:containers|initContainers|ephemeralContainers)$/, ['name']],
  [/\.spec\.(?:volumes|imagePullSecrets|resourceClaims|schedulingGates)$/, ['name']],
  [/\.spec\.hostAliases$/, ['ip']],
  [/\.spec\.topologySpreadConstraints$/, ['topologyKey', 'whenUnsatisfiable']],
  [/[cC]ontainers\.env$/, ['name']],
  [/[cC]ontainers\.ports$/, ['containerPort', 'protocol']],
  [/[cC]ontainers\.volumeMounts$/, ['mountPath']],
  [/[cC]ontainers\.volumeDevices$/, ['devicePath']],
  [/^Service\.spec\.ports$/, ['port', 'protocol']],
  [/^ServiceAccount\.secrets$/, ['name']],
  [/^\w+WebhookConfiguration\.webhooks(?:\.matchConditions)?$/, ['name']],
  [/^ValidatingAdmissionPolicy\.spec\.(?:matchConditions|variables)$/, ['name']],
  [/^CSINode\.spec\.drivers$/, ['name']],
  [/^Node\.spec\.podCIDRs$/, []],
];

export function mergeKeysAt(groupKind: GroupKind, path: FieldPath): MergeKeys | undefined {
  if (!builtinKind(groupKind)) return undefined;
  const dotted = [groupKind.kind, ...path.filter((step) => typeof step === 'string')].join('.');
  return MERGE_KEYS.find(([pattern]) => pattern.test(dotted))?.[1];
}
