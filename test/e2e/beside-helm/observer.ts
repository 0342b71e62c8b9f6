// Reads what the tools did to the cluster: their writes from the audit log, and the objects over HTTP.
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import pMap from 'p-map';
import { until } from '../support/run.js';

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet'];
const SETTLE_MS = 15_000;
const CLEAR_MS = 180_000;

/** `secrets/db`, with the namespace between them if it is not the release's. */
const idOf = (home, { resource, namespace, name }) =>
  [resource, ...(namespace && namespace !== home && resource !== 'namespaces' ? [namespace] : []), name].join('/');

const isRecord = ({ resource, name }) =>
  ['secrets', 'leases'].includes(resource) && /^(sh\.helm\.release\.|kplan\.)/.test(name);

function isSettled({ kind, metadata, spec, status }) {
  if (metadata.deletionTimestamp) return false;
  if (!WORKLOADS.includes(kind)) return true;
  if (status.observedGeneration !== metadata.generation) return false;
  const [wanted, present = 0, updated = 0] =
    kind === 'DaemonSet'
      ? [status.desiredNumberScheduled, status.currentNumberScheduled, status.updatedNumberScheduled]
      : [spec.replicas, status.replicas, status.updatedReplicas];
  return present === wanted && (updated === wanted || spec.updateStrategy?.type === 'OnDelete');
}

export function observe({ cluster, api }, namespace: string, user: string) {
  const base = `/api/v1/namespaces/${namespace}`;
  let mark = cluster.auditMark();
  let written = [];

  /** The writes since the last call, in the order in which the server received them. */
  async function newWrites() {
    // The server logs a request after it has replied, so wait for a later one to be logged.
    const probe = `${user}-${mark}`;
    await api.send('GET', `${base}/configmaps/${probe}`);
    await until(() => cluster.auditSince(mark, probe).length > 0);
    const [requests, end] = [cluster.auditSince(mark, `"${user}"`), cluster.auditMark()];
    mark = end;
    const writes = requests
      .filter(({ verb }) => ['create', 'update', 'patch', 'delete'].includes(verb))
      .filter((each) => each.user === user && each.name && each.code < 300 && !each.dryRun && !each.subresource)
      .sort((one, other) => one.at - other.at)
      .map((request) => {
        const [uri] = request.uri.split('?');
        const path = request.verb === 'create' ? `${uri}/${encodeURIComponent(request.name)}` : uri;
        return { id: idOf(namespace, request), path, created: request.code === 201, isRecord: isRecord(request) };
      });
    written.push(...writes);
    return writes.filter((write) => !write.isRecord);
  }

  async function read(writes) {
    const paths = new Map(writes.map(({ id, path }) => [id, path]));
    const replies = await pMap(paths, async ([id, path]) => ({ id, ...(await api.send('GET', path)) }));
    return new Map(replies.filter(({ ok }) => ok).map(({ id, body }) => [id, body]));
  }

  const secretsOfHelm = `${base}/secrets?labelSelector=owner%3Dhelm`;

  return {
    /** The writes since the last snapshot, each written object that exists, and the namespace's claims and pods. */
    async snapshot() {
      const writes = await newWrites();
      const ours = written.filter((write) => !write.isRecord);
      let objects = await read(ours);
      const unsettled = ours.filter(({ id }) => objects.has(id) && !isSettled(objects.get(id)));
      if (unsettled.length > 0) {
        // Some workloads never get their pods, under either tool.
        await until(async () => [...(await read(unsettled)).values()].every(isSettled), SETTLE_MS).catch(() => {});
        objects = await read(ours);
      }
      for (const claim of await api.list(`${base}/persistentvolumeclaims`))
        objects.set(`persistentvolumeclaims/${claim.metadata.name}`, {
          ...claim,
          kind: 'PersistentVolumeClaim',
          apiVersion: 'v1',
        });
      const pods = (await api.list(`${base}/pods`)).filter(({ metadata }) => !metadata.deletionTimestamp);
      return { writes, objects, pods };
    },

    /** Helm's newest record of the release, which has the chart's default values and its hooks. */
    async release() {
      const [secret] = await api.list(`${secretsOfHelm},status%3Ddeployed`);
      return JSON.parse(gunzipSync(Buffer.from(atob(secret.data.release), 'base64')).toString());
    },

    deleteRelease: () => api.send('DELETE', secretsOfHelm),

    /** Deletes all that the tools created, and the pods and claims that came of it. */
    async clear() {
      await newWrites();
      let created = written.filter((write) => write.created);
      await until(async () => {
        const left = await read(created);
        created = created.filter(({ id }) => left.has(id));
        await pMap(left, async ([id, { kind, metadata }]) => {
          const { path } = created.findLast((write) => write.id === id);
          if (!metadata.deletionTimestamp) await api.send('DELETE', `${path}?propagationPolicy=Background`);
          // No operator runs that would remove the finalizer of a custom resource.
          if (metadata.finalizers && kind !== 'CustomResourceDefinition' && kind !== 'PersistentVolumeClaim')
            await api.send('PATCH', path, { metadata: { finalizers: null } });
        });
        const rest = await pMap(['pods', 'persistentvolumeclaims'], (name) => api.send('DELETE', `${base}/${name}`));
        // A CRD takes seconds to go, and can be megabytes to read.
        if ([...left.values()].some(({ kind }) => kind === 'CustomResourceDefinition')) await sleep(1000);
        return left.size === 0 && rest.every(({ body }) => !body.items?.length);
      }, CLEAR_MS);
      written = [];
    },
  };
}
