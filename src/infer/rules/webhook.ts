import { groupBy, memoize } from '../../base/collections.js';
import { type Json, type JsonObject, objectAt, objectsAt, textAt } from '../../base/json.js';
import { builtinKind } from '../../kube/kinds.js';
import { formatKind } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import { admissionMatcher, WEBHOOK_CONFIGURATIONS } from '../admission.js';
import type { Context, Findings } from '../context.js';
import { type Link, link, type Needs, needsOf } from '../edge.js';
import { type Locate, placeOf } from '../locate.js';
import { comesLater } from '../stages.js';
import { type Access, accessTo, allows, UPDATE } from '../workloads/rbac.js';

/** What answers when the API server calls a Service. */
interface Backend {
  readonly services: readonly Resource[];
  readonly servers: readonly Resource[];
  /** The webhook, or the field that names the Service. */
  readonly locate: Locate;
}

interface Webhook extends Backend {
  readonly configuration: Resource;
  readonly name: string;
  readonly failsClosed: boolean;
  readonly matched: ReadonlySet<Resource>;
  /** The workloads that fill in its CA bundle. */
  readonly injectors: readonly Resource[];
  /** What it takes for the webhook to answer, less their own prerequisites. */
  readonly parts: readonly string[];
}

interface Scope extends Context {
  readonly may: (server: Resource, access: Access) => boolean;
  readonly needs: Needs;
}

export function webhookRule(context: Context, earlier: readonly Link[]): Findings {
  const { catalog, workloads, rightsOf } = context;
  const configurations = catalog.ofKind(...WEBHOOK_CONFIGURATIONS);
  const apis = catalog.ofKind('APIService.apiregistration.k8s.io');
  if (configurations.length + apis.length + catalog.definitions.size === 0) return { links: [] };

  const templates = groupBy(workloads, ({ resource }) => resource);
  const may: Scope['may'] = (server, access) =>
    (templates.get(server) ?? []).some((workload) => rightsOf(workload).grants.some((grant) => allows(grant, access)));
  const scope = { ...context, may, needs: needsOf(earlier) };
  const webhooks = webhooksOf(scope, configurations, earlier);

  // Each step sees the edges of those before it, so that two webhooks that match each other form no loop.
  const links: Link[][] = [];
  const keep = (found: Link[]): void => {
    scope.needs.add(found.filter(({ teardownOnly }) => !teardownOnly));
    links.push(found);
  };
  for (const api of apis) keep(apiLinks(scope, api));
  keep(conversionLinks(scope));
  for (const webhook of webhooks) keep(admissionLinks(scope, webhook));
  for (const webhook of webhooks) links.push(configurationLinks(scope, webhook));
  return { links: links.flat() };
}

function backendOf({ catalog, backendsOf }: Context, holder: Resource, reference: Json): Backend {
  const service = catalog.find('Service', textAt(reference, 'namespace'), textAt(reference, 'name') ?? '');
  return {
    services: service ? [service] : [],
    servers: service ? backendsOf(service) : [],
    locate: placeOf(holder, reference),
  };
}

/**
 * What a backend may need at start although nothing in its pod refers to it: its Services, the CRDs of kinds that it
 * may watch, and settings that it reads through the API. Knative's webhook validates the ConfigMaps that it starts from.
 */
function equipmentFinder({ catalog, backendsOf, may }: Scope): (server: Resource) => Resource[] {
  const local = groupBy(catalog.ofKind('ConfigMap', 'Secret', 'Service'), ({ ref }) => ref.namespace);
  const crds = [...catalog.definitions.values()].flat().filter(({ definer }) => builtinKind(definer.ref));
  const verbs = ['get', 'list', 'watch'];
  return memoize((server: Resource) => [
    ...(local.get(server.ref.namespace) ?? []).filter((object) =>
      object.ref.kind === 'Service'
        ? backendsOf(object).includes(server)
        : may(server, accessTo(catalog, object, verbs)),
    ),
    ...crds
      .filter(({ group, plural }) => may(server, { verbs, group, resource: plural }))
      .map(({ definer }) => definer),
  ]);
}

function webhooksOf(scope: Scope, configurations: readonly Resource[], earlier: readonly Link[]): Webhook[] {
  const { catalog, workloads, may } = scope;
  const match = admissionMatcher(scope);
  const equipmentOf = equipmentFinder(scope);
  const patchers = groupBy(
    earlier.filter(({ rule }) => rule === 'producer'),
    ({ prerequisite }) => prerequisite,
  );
  const neighbours = groupBy(
    workloads.filter(({ role }) => role === 'server'),
    ({ resource }) => resource.ref.namespace,
  );

  return configurations.flatMap((configuration) =>
    objectsAt(configuration.manifest, 'webhooks').map((webhook: JsonObject) => {
      const { services, servers } = backendOf(scope, configuration, objectAt(webhook, 'clientConfig', 'service'));
      const injectors = [
        ...(patchers.get(configuration.id) ?? []).flatMap(({ dependent }) => catalog.byId.get(dependent) ?? []),
        ...(neighbours.get(servers[0]?.ref.namespace) ?? [])
          .map(({ resource }) => resource)
          .filter((server) => !servers.includes(server) && may(server, accessTo(catalog, configuration, UPDATE))),
      ].filter((injector) => [configuration, ...servers].some((part) => !comesLater(injector, part)));
      const equipment = servers.flatMap((server) => equipmentOf(server));
      return {
        configuration,
        name: textAt(webhook, 'name') ?? configuration.ref.name,
        failsClosed: webhook.failurePolicy !== 'Ignore',
        matched: match(webhook),
        services,
        servers,
        injectors,
        locate: placeOf(configuration, webhook),
        parts: [configuration, ...services, ...servers, ...injectors, ...equipment].map(({ id }) => id),
      };
    }),
  );
}

function backendLinks(dependent: Resource, { services, servers, locate }: Backend, reason: string): Link[] {
  return [
    ...services.map((service) => link('webhook', dependent, service, reason, 'exists', locate)),
    ...servers.map((server) => link('webhook', dependent, server, reason, 'ready', locate)),
  ];
}

/** However they were created, configurations and APIServices are deleted before their backends. */
function deletedFirst(registration: Resource, backend: Backend): Link[] {
  return backendLinks(registration, backend, 'its backend').map((edge) => ({ ...edge, teardownOnly: true }));
}

/** A backend that writes its own CA into the registration may not turn ready before that exists. */
function injectsInto(server: Resource, registration: Resource): Link {
  return { ...link('webhook', server, registration, 'it may inject its CA there', 'exists'), tentative: true };
}

function apiLinks(scope: Scope, api: Resource): Link[] {
  const backend = backendOf(scope, api, objectAt(api.manifest, 'spec', 'service'));
  const injects = backend.servers.some((server) => scope.may(server, accessTo(scope.catalog, api, UPDATE)));
  return [
    ...backendLinks(api, injects ? { ...backend, servers: [] } : backend, 'its backend'),
    ...(injects ? backend.servers.map((server) => injectsInto(server, api)) : []),
    ...deletedFirst(api, backend),
  ];
}

function conversionLinks(scope: Scope): Link[] {
  const { catalog, needs } = scope;
  return [...catalog.definitions.values()].flat().flatMap((definition) => {
    const service = objectAt(definition.definer.manifest, 'spec', 'conversion', 'webhook', 'clientConfig', 'service');
    const backend = backendOf(scope, definition.definer, service);
    const resources = catalog.ofKind(formatKind(definition));
    if (resources.length === 0 || backend.services.length === 0) return [];
    const own = needs.of(backend.servers.map(({ id }) => id));
    return resources
      .filter(({ id }) => !own.has(id))
      .flatMap((resource) => backendLinks(resource, backend, 'conversion webhook'));
  });
}

function admissionLinks({ needs, isCut }: Scope, webhook: Webhook): Link[] {
  const { configuration, name, matched, injectors, parts, locate } = webhook;
  if (matched.size === 0) return [];
  const own = needs.of(parts);
  const reason = `webhook ${name}`;
  return [...matched]
    .filter(({ id }) => !own.has(id) && !isCut(id, configuration.id))
    .flatMap((resource) => [
      link('webhook', resource, configuration, reason, 'ready', locate),
      ...backendLinks(resource, webhook, reason),
      ...injectors.map((injector) =>
        link('webhook', resource, injector, `may inject the CA of ${name}`, 'ready', locate),
      ),
    ]);
}

function configurationLinks({ catalog, needs, may }: Scope, webhook: Webhook): Link[] {
  const { configuration, name, failsClosed, matched, servers, parts } = webhook;
  const own = failsClosed && matched.size > 0 && servers.length > 0 ? needs.of(parts) : new Set<string>();
  const blocked = [...matched].filter(({ id }) => own.has(id));
  const reason = `webhook ${name} would block`;
  const links = deletedFirst(configuration, webhook);
  if (!servers.some((server) => may(server, accessTo(catalog, configuration, UPDATE)))) {
    return blocked.length > 0
      ? [...links, ...backendLinks(configuration, webhook, `${reason} its own backend`)]
      : links;
  }
  return [
    ...links,
    ...blocked.map((object) => link('webhook', configuration, object, `${reason} it`, 'exists', webhook.locate)),
    ...servers.filter((server) => !blocked.includes(server)).map((server) => injectsInto(server, configuration)),
  ];
}
