import pMap from 'p-map';
import { groupBy } from '../base/collections.js';
import { type Json, type JsonObject, objectsAt, textAt, textsAt } from '../base/json.js';
import { ApiError } from '../kube/api-error.js';
import type { Discovery, ServedKind } from '../model/cluster.js';
import { formatKind, splitApiVersion } from '../model/id.js';
import type { ApiRequest } from './transport.js';

/** `serverErrorMs` is how long a 5xx is retried. */
type Read = (request: ApiRequest, serverErrorMs?: number) => Promise<Json>;

interface GroupVersion {
  readonly apiVersion: string;
  /** Undefined if it did not answer. */
  readonly kinds: readonly ServedKind[] | undefined;
}

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

/** A group without a backend would otherwise hold up every command. */
const BROKEN_GROUP_MS = 1000;

/** Two requests where the server has aggregated discovery, else one more for each group version. */
export async function discover(read: Read): Promise<Discovery> {
  const roots = await Promise.all(['/api', '/apis'].map((path) => read({ path, accept: AGGREGATED })));
  const versionsIn = (root: Json): GroupVersion[] | Promise<GroupVersion[]> =>
    textAt(root, 'kind') === 'APIGroupDiscoveryList' ? aggregated(root) : unaggregated(root, read);
  const versions = (await Promise.all(roots.map(versionsIn))).flat();
  const served = versions.flatMap(({ kinds }) => kinds ?? []);
  const broken = versions.filter(({ kinds }) => !kinds).map(({ apiVersion }) => splitApiVersion(apiVersion).group);
  return { kinds: groupBy(served, formatKind), brokenGroups: new Set(broken) };
}

export function groupPath(apiVersion: string): string {
  const segments = apiVersion.split('/').map(encodeURIComponent);
  return `/${segments.length > 1 ? 'apis' : 'api'}/${segments.join('/')}`;
}

function aggregated(root: Json): GroupVersion[] {
  return objectsAt(root, 'items').flatMap((group) =>
    objectsAt(group, 'versions').map((version) => {
      const apiVersion = [textAt(group, 'metadata', 'name'), version.version].filter(Boolean).join('/');
      const kinds = objectsAt(version, 'resources').map((resource) =>
        servedKind(apiVersion, {
          ...resource,
          kind: textAt(resource, 'responseKind', 'kind'),
          name: resource.resource,
          namespaced: resource.scope === 'Namespaced',
        }),
      );
      return { apiVersion, kinds: version.freshness === 'Stale' ? undefined : kinds.filter(({ kind }) => kind) };
    }),
  );
}

function unaggregated(root: Json, read: Read): Promise<GroupVersion[]> {
  const grouped = objectsAt(root, 'groups').flatMap((group) =>
    objectsAt(group, 'versions').map((version) => String(version.groupVersion)),
  );
  const readVersion = async (apiVersion: string): Promise<GroupVersion> => {
    try {
      const resources = objectsAt(await read({ path: groupPath(apiVersion) }, BROKEN_GROUP_MS), 'resources');
      const withoutSubresources = resources.filter(({ name }) => !String(name).includes('/'));
      return { apiVersion, kinds: withoutSubresources.map((resource) => servedKind(apiVersion, resource)) };
    } catch (error) {
      if (error instanceof ApiError) return { apiVersion, kinds: undefined };
      throw error;
    }
  };
  return pMap([...textsAt(root, 'versions'), ...grouped], readVersion, { concurrency: 16 });
}

function servedKind(apiVersion: string, resource: JsonObject): ServedKind {
  return {
    apiVersion,
    group: splitApiVersion(apiVersion).group,
    kind: textAt(resource, 'kind') ?? '',
    plural: textAt(resource, 'name') ?? '',
    shortNames: textsAt(resource, 'shortNames'),
    namespaced: resource.namespaced === true,
    verbs: textsAt(resource, 'verbs'),
  };
}
