import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { groupBy } from '../../../base/collections.js';
import { type JsonObject, stringifyJson } from '../../../base/json.js';
import { ApiError } from '../../../kube/api-error.js';
import type { DefinedKind } from '../../../kube/defined-kinds.js';
import { servedAs } from '../../../kube/discovery.js';
import type { ClusterReader, Discovery, ServedKind } from '../../../model/cluster.js';
import { messageOf } from '../../../model/diagnostic.js';
import { splitApiVersion } from '../../../model/id.js';

/** The cluster as a chart is to see it. */
export interface ViewOfCluster {
  readonly cluster: ClusterReader;
  readonly version: string;
  /** The kinds that the run will add. */
  readonly coming: readonly DefinedKind[];
  /** What `lookup` gives for an object of the cluster. Without it, `lookup` finds nothing. */
  readonly show?: (live: JsonObject) => JsonObject;
}

const RESOURCE_PATH = /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?)?$/;

/**
 * Serves the view on loopback, and calls `use` with its address. Helm cannot be told of kinds that are still to come in
 * any other way. It also gets kplan's own credentials by this, and can write nothing. The address holds a random token,
 * since Helm sends no credentials without TLS.
 */
export async function withClusterView<T>(view: ViewOfCluster, use: (address: string) => Promise<T>): Promise<T> {
  const discovery = await view.cluster.discover();
  const kinds = groupBy(allKinds(discovery, view.coming), ({ apiVersion }) => apiVersion);
  const prefix = `/${randomBytes(24).toString('hex')}`;
  const server = createServer(async ({ method, url = '' }, response) => {
    const [path = ''] = url.split('?');
    const [code, body] = await Promise.resolve()
      .then(() => {
        if (method !== 'GET' || !path.startsWith(`${prefix}/`)) throw new ApiError(403, 'a chart may only read');
        return answer(path.slice(prefix.length), kinds, discovery, view);
      })
      .then((found): [number, JsonObject] => [200, found], statusOf);
    response.writeHead(code, { 'content-type': 'application/json' }).end(stringifyJson(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    return await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`);
  } finally {
    server.close().closeAllConnections();
  }
}

function allKinds(discovery: Discovery, coming: readonly DefinedKind[]): ServedKind[] {
  const future = coming.flatMap((kind) =>
    kind.versions.map((version) => ({ ...kind, apiVersion: `${kind.group}/${version}`, verbs: ['get', 'list'] })),
  );
  return [...[...discovery.kinds.values()].flat(), ...future.filter((kind) => !servedAs(discovery, kind))];
}

async function answer(
  path: string,
  kinds: ReadonlyMap<string, readonly ServedKind[]>,
  discovery: Discovery,
  { cluster, version, show }: ViewOfCluster,
): Promise<JsonObject> {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(version) ?? [];
  if (path === '/version') return { gitVersion: version, major, minor };
  if (path === '/api') return { kind: 'APIVersions', versions: ['v1'] };
  if (path === '/apis') return { kind: 'APIGroupList', apiVersion: 'v1', groups: groupsOf([...kinds.keys()]) };

  const [, core, grouped, ...rest] = RESOURCE_PATH.exec(path) ?? [];
  const [namespace, plural, name] = rest.map((segment) => segment && decodeURIComponent(segment));
  const apiVersion = core ?? grouped ?? '';
  // `lookup` fails on an unknown group, and the first rendering does not know yet which ones the chart's own CRDs add.
  const served = kinds.get(apiVersion) ?? [];
  if (apiVersion && !plural) {
    const resources = served.map(({ plural, kind, namespaced, verbs }) => ({ name: plural, kind, namespaced, verbs }));
    return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: apiVersion, resources };
  }
  const kind = served.find((candidate) => candidate.plural === plural)?.kind;
  if (kind) {
    const collection = { apiVersion, kind, namespace };
    const isReadable = show !== undefined && servedAs(discovery, collection) !== undefined;
    if (!name)
      return { apiVersion, kind: `${kind}List`, items: isReadable ? (await cluster.list(collection)).map(show) : [] };
    const live = isReadable && (await cluster.get({ ...collection, name }));
    if (live) return show(live);
  }
  throw new ApiError(404, `${path} was not found`, { reason: 'NotFound' });
}

function groupsOf(apiVersions: readonly string[]): JsonObject[] {
  const all = apiVersions.map((groupVersion) => ({ groupVersion, ...splitApiVersion(groupVersion) }));
  return [...groupBy(all, ({ group }) => group)].flatMap(([name, versions]) =>
    name ? { name, versions, preferredVersion: versions[0] } : [],
  );
}

/** Only the server's own "not found" may look like one: a chart makes a new password when it finds none. */
function statusOf(error: unknown): [number, JsonObject] {
  const { status, reason } = error instanceof ApiError ? error : { status: 0, reason: '' };
  const code = status === 403 || reason === 'NotFound' ? status : 500;
  return [code, { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message: messageOf(error) }];
}
