// What only one object can hold at a time, such as a node port.
import {
  type Json,
  type JsonObject,
  objectAt,
  objectsAt,
  textAt,
  textsAt,
  valueAt,
  withValue,
} from '../../base/json.js';
import { formatKind, refOf } from '../../model/id.js';
import { type ApiError, faultOf } from '../api-error.js';

/** A sort of exclusive value. */
interface Exclusive {
  readonly kind: string;
  /** Who refuses a second holder. Where `nobody` does, it is accepted and does not work as meant. */
  readonly refusedBy: 'server' | 'webhook' | 'nobody';
  /** Each in words that tell it from any other. */
  readonly held: (object: JsonObject) => string[];
  /** The paths of the fields that hold them. */
  readonly fields: RegExp;
  /** How that refusal reads. */
  readonly refusal?: RegExp;
  /** The object, changed so that it holds none of these and is otherwise as valid as it was. */
  readonly without?: (object: JsonObject, names: readonly string[]) => JsonObject;
}

/** One value that an object holds, or that a manifest asks for. */
export interface ExclusiveValue extends Pick<Exclusive, 'refusedBy' | 'fields'> {
  readonly name: string;
}

const nodePort = (port: Json | undefined): string => `node port ${port}`;
const clusterIp = (ip: string): string => `cluster IP ${ip}`;
const clusterIps = ({ spec }: JsonObject): string[] =>
  [textAt(spec, 'clusterIP') ?? '', ...textsAt(spec, 'clusterIPs')].filter((ip) => ip && ip !== 'None').map(clusterIp);
const routesOf = (rule: JsonObject): string[] =>
  objectsAt(rule, 'http', 'paths').map(({ path }) => `host and path ${rule.host || '*'}${path || '/'}`);

function withItems(object: JsonObject, list: string, change: (item: JsonObject) => JsonObject): JsonObject {
  const items = objectsAt(object, 'spec', list);
  return items.length > 0 ? withValue(object, ['spec', list], items.map(change)) : object;
}

function defaultClass(kind: string, ...annotations: string[]): Exclusive {
  const isDefault = (object: JsonObject): boolean =>
    annotations.some((key) => textAt(object, 'metadata', 'annotations', key) === 'true');
  return {
    kind,
    refusedBy: 'nobody',
    held: (object) => (isDefault(object) ? [`the place of default ${object.kind}`] : []),
    fields: /is-default-class/,
  };
}

const EXCLUSIVES: readonly Exclusive[] = [
  {
    // A health check's port is from the same pool, which knows no protocols.
    kind: 'Service',
    refusedBy: 'server',
    held: ({ spec }) =>
      [valueAt(spec, 'healthCheckNodePort'), ...objectsAt(spec, 'ports').map((port) => port.nodePort)]
        .filter(Boolean)
        .map(nodePort),
    fields: /^spec\.(ports|healthCheckNodePort)/,
    refusal: /port is already allocated/,
    without(object, names): JsonObject {
      const free = (owner: JsonObject, key: string): JsonObject =>
        names.includes(nodePort(owner[key])) ? withValue(owner, [key], undefined) : owner;
      const spec = free(objectAt(object, 'spec'), 'healthCheckNodePort');
      return withItems({ ...object, spec }, 'ports', (port) => free(port, 'nodePort'));
    },
  },
  {
    kind: 'Service',
    refusedBy: 'server',
    held: clusterIps,
    fields: /^spec\.clusterIP/,
    refusal: /IP is already allocated/,
    without: (object, names) =>
      clusterIps(object).some((name) => names.includes(name))
        ? ['clusterIP', 'clusterIPs'].reduce((rest, key) => withValue(rest, ['spec', key], undefined), object)
        : object,
  },
  {
    kind: 'Service',
    refusedBy: 'nobody',
    held: ({ spec }) => (textAt(spec, 'loadBalancerIP') ? [`load balancer IP ${textAt(spec, 'loadBalancerIP')}`] : []),
    fields: /^spec\.loadBalancerIP/,
  },
  {
    kind: 'Ingress.networking.k8s.io',
    refusedBy: 'webhook',
    held: ({ spec }) => objectsAt(spec, 'rules').flatMap(routesOf),
    fields: /^spec\.rules/,
    refusal: /denied.*(already|duplicate|conflict|unique|in use)/is,
    without: (object, names) =>
      withItems(object, 'rules', (rule) =>
        routesOf(rule).some((name) => names.includes(name))
          ? { ...rule, host: (textAt(rule, 'host') || 'invalid').replace(/^(\*\.)?/, '$1kplan-probe.') }
          : rule,
      ),
  },
  {
    kind: 'PriorityClass.scheduling.k8s.io',
    refusedBy: 'server',
    held: ({ globalDefault }) => (globalDefault === true ? ['the place of default PriorityClass'] : []),
    fields: /^globalDefault/,
    refusal: /already marked as default/,
    without: (object, names) => (names.length > 0 ? withValue(object, ['globalDefault'], undefined) : object),
  },
  defaultClass('IngressClass.networking.k8s.io', 'ingressclass.kubernetes.io/is-default-class'),
  defaultClass(
    'StorageClass.storage.k8s.io',
    'storageclass.kubernetes.io/is-default-class',
    'storageclass.beta.kubernetes.io/is-default-class',
  ),
  {
    // The pods of a second one stay pending on every node that the two share.
    kind: 'DaemonSet.apps',
    refusedBy: 'nobody',
    held(object): string[] {
      const pod = objectAt(object, 'spec', 'template', 'spec');
      return objectsAt(pod, 'containers')
        .flatMap((container) => objectsAt(container, 'ports'))
        .flatMap(({ hostPort, containerPort, protocol }) => {
          const port = pod.hostNetwork === true ? containerPort : hostPort;
          return port ? `host port ${port}/${protocol ?? 'TCP'}` : [];
        });
    },
    fields: /\.(ports|hostNetwork)/,
  },
];

function sortsFor(object: JsonObject): Exclusive[] {
  return EXCLUSIVES.filter(({ kind }) => kind.startsWith(String(object.kind)) && kind === formatKind(refOf(object)));
}

export function exclusiveValues(object: JsonObject = {}): ExclusiveValue[] {
  return sortsFor(object).flatMap(({ held, refusedBy, fields }) =>
    [...new Set(held(object))].map((name) => ({ name, refusedBy, fields })),
  );
}

export function holds(object: JsonObject | undefined, { name }: ExclusiveValue): boolean {
  return exclusiveValues(object).some((value) => value.name === name);
}

/** Whether the server, or a webhook, has refused `manifest` because something that it asks for is taken. */
export function isCollision(manifest: JsonObject, error: ApiError): boolean {
  return sortsFor(manifest).some(
    ({ refusal, refusedBy }) =>
      refusal?.test(error.message) && (refusedBy === 'webhook') === (faultOf(error) === 'denied'),
  );
}

/** For a dry run that is to check all else about `manifest`. */
export function withoutValues(manifest: JsonObject, values: readonly ExclusiveValue[]): JsonObject {
  const names = values.map(({ name }) => name);
  return sortsFor(manifest).reduce((rest, { without }) => without?.(rest, names) ?? rest, manifest);
}
