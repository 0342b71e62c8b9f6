import { type JsonObject, objectAt } from '../../base/json.js';
import type { Api } from '../api.js';
import { type Mirror, mirror } from './mirror.js';
import { hasLabels, namespaceOf } from './objects.js';

/** What the parts of the simulated node share. */
export interface World {
  readonly api: Api;
  readonly report: (line: string) => void;
  readonly nodes: Mirror;
  readonly pods: Mirror;
  readonly services: Mirror;
  readonly claims: Mirror;
  readonly volumes: Mirror;
  readonly classes: Mirror;
  /** The pods that the kubelet holds ready, by key. It is ahead of their status, so no client can know it sooner. */
  readonly readyPods: Map<string, JsonObject>;
}

export function observe(api: Api, report: World['report']): World {
  return {
    api,
    report,
    nodes: mirror(api, '/api/v1/nodes'),
    pods: mirror(api, '/api/v1/pods'),
    services: mirror(api, '/api/v1/services'),
    claims: mirror(api, '/api/v1/persistentvolumeclaims'),
    volumes: mirror(api, '/api/v1/persistentvolumes'),
    classes: mirror(api, '/apis/storage.k8s.io/v1/storageclasses'),
    readyPods: new Map(),
  };
}

export function hasReadyPod({ readyPods }: World, service: JsonObject | undefined): boolean {
  const selector = objectAt(service, 'spec', 'selector');
  if (!service || Object.keys(selector).length === 0) return false;
  return [...readyPods.values()].some((pod) => namespaceOf(pod) === namespaceOf(service) && hasLabels(pod, selector));
}
