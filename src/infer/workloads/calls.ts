import { groupBy, memoize } from '../../base/collections.js';
import { type JsonObject, numberAt, objectsAt, textAt } from '../../base/json.js';
import type { Resource } from '../../model/resource.js';
import type { Context } from '../context.js';
import { type Locate, locator } from '../fields.js';
import { type ConfigRead, contentOf, environmentRead, keysOf, volumeReads } from './config-uses.js';
import { type HostMention, hostsInSetting, hostsInText, servicesNamed } from './hosts.js';
import { commandLine, type Workload } from './pods.js';

/** A workload's use of a Service's host name. */
export interface Call {
  /** The id of a Service that is in the input, or that a resource of the input makes. */
  readonly service: string;
  readonly reason: string;
  readonly locate: Locate;
}

/** A config that would give more edges than this, readers times Services, lists every Service, needed or not. */
const MAX_SHARED_CALLS = 10_000;
/** Longer values are not substituted, so that variables which repeat each other cannot grow without bound. */
const MAX_SUBSTITUTION = 256;
/** The host names that such a program is given go into a certificate, and it calls none of them. */
const CERTIFICATE_GENERATOR = /cert-?gen/;
const VARIABLE = /\$\((\w+)\)|\$\{(\w+)\}|\$(\w+)/g;

export function callFinder({ catalog, products, references }: Context): (workload: Workload) => Call[] {
  const readers = groupBy(references, ({ target }) => target);

  /** `referrer` is the config or the workload that names the hosts. */
  const resolve = (referrer: Resource, mentions: readonly HostMention[], reason: string, locate: Locate): Call[] => {
    const services = mentions.flatMap(({ host, port }) => {
      const named = servicesNamed(host, referrer.ref.namespace).find(({ id, pod }) => {
        const service = catalog.byId.get(id);
        return service ? answers(service, pod, port) : products.has(id) && !pod && (port ?? 80) >= 80;
      });
      return named?.id ?? [];
    });
    return [...new Set(services)].map((service) => ({ service, reason, locate }));
  };

  const callsIn = memoize(
    ({ config, keys }: ConfigRead): Call[] => {
      const calls = (keys ?? keysOf(config)).flatMap((key) => {
        const reason = `${key} in ${config.ref.kind}/${config.ref.name}`;
        const hosts = hostsInSetting(key, contentOf(config, key));
        return resolve(config, hosts, reason, locator(config, config.manifest, 'data', key));
      });
      return calls.length * (readers.get(config.id)?.length ?? 1) > MAX_SHARED_CALLS ? [] : calls;
    },
    ({ config, keys }) => `${config.id}\n${keys ?? '*'}`,
  );

  const callsOf = (workload: Workload, container: JsonObject): Call[] => {
    const { resource } = workload;
    const shared = objectsAt(container, 'envFrom').flatMap((item) => {
      const read = environmentRead(catalog, workload, item);
      return read ? { read, prefix: textAt(item, 'prefix') ?? '' } : [];
    });
    const variables = new Map<string, string>();
    const inherited = (name: string): string | undefined =>
      shared
        .map(({ read, prefix }) => (name.startsWith(prefix) ? contentOf(read.config, name.slice(prefix.length)) : ''))
        .findLast(Boolean);
    const expand = (text: string): string =>
      text.replace(VARIABLE, (whole, a, b, c) => {
        const value = variables.get(a ?? b ?? c) ?? inherited(a ?? b ?? c);
        return value !== undefined && value.length <= MAX_SUBSTITUTION ? value : whole;
      });

    const own = objectsAt(container, 'env').flatMap((variable) => {
      const name = textAt(variable, 'name') ?? '';
      const read = environmentRead(catalog, workload, variable);
      const isOwnNamespace = textAt(variable, 'valueFrom', 'fieldRef', 'fieldPath') === 'metadata.namespace';
      const value = read ? contentOf(read.config, read.keys?.[0] ?? '') : expand(textAt(variable, 'value') ?? '');
      variables.set(name, isOwnNamespace ? (resource.ref.namespace ?? '') : value);
      return resolve(resource, hostsInSetting(name, value), `env ${name}`, locator(resource, variable, 'value'));
    });
    const reason = `command of ${textAt(container, 'name') ?? 'a container'}`;
    const locate = locator(resource, container, container.args ? 'args' : 'command');
    const inCommand = resolve(resource, hostsInText(expand(commandLine(container))), reason, locate);
    return [...own, ...inCommand, ...shared.flatMap(({ read }) => callsIn(read))];
  };

  return (workload) => [
    ...workload.containers
      .filter((container) => !CERTIFICATE_GENERATOR.test(textAt(container, 'image') ?? ''))
      .flatMap((container) => callsOf(workload, container)),
    ...volumeReads(catalog, workload).flatMap((read) => callsIn(read)),
  ];
}

function answers({ manifest }: Resource, pod: boolean, port: number | undefined): boolean {
  const headless = textAt(manifest, 'spec', 'clusterIP') === 'None';
  if (pod) return headless;
  if (port === undefined) return true;
  const ports = objectsAt(manifest, 'spec', 'ports');
  // With no address of its own, a Service does not limit the ports that can be called.
  if ((headless || ports.length === 0) && port >= 80) return true;
  return ports.some((entry) => numberAt(entry, 'port') === port || numberAt(entry, 'targetPort') === port);
}
