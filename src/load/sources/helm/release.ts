// Whether a release is rendered at all, and as which revision.
import { basename } from 'node:path';
import { type FieldPath, hashOf, type JsonObject, textAt, valueAt, withValue } from '../../../base/json.js';
import { unlessForbidden } from '../../../kube/api-error.js';
import { podTemplates } from '../../../kube/pod-spec.js';
import { isSecret } from '../../../kube/secrets.js';
import { formatId, refOf } from '../../../model/id.js';
import { entriesById, type StackRecord } from '../../../model/record.js';
import { type LoadedRelease, type RenderedObject, type Rendering, SHARED_KINDS } from '../../../model/release.js';
import type { Document } from '../../../model/resource.js';
import { partOf } from '../../../ownership/marks.js';
import { otherSet, toolOwner } from '../../../ownership/owner.js';
import type { ChartCluster } from '../source-type.js';
import type { ViewOfCluster } from './cluster-view.js';
import { type ChartInput, helmTemplate, type Rendered } from './commands.js';
import { counterparts } from './generated.js';
import { liveObjects, renderAnew, renderKeeping } from './render.js';

export interface ReadRelease extends Rendered {
  readonly loaded: LoadedRelease;
}

/** What `readRelease` needs beside the chart. */
export interface ReleaseRequest {
  readonly id: string;
  readonly target: ChartCluster;
  /** Gets each Secret that the chart looks up. */
  readonly onSecret: (secret: JsonObject) => void;
  /** With secret values masked. */
  readonly notesOf: (rendered: Rendered) => Promise<string | undefined>;
}

/**
 * Two sources may have one release name, if their values give their objects other names. Each finds its release in the
 * record by its inputs, so that it keeps that when the other goes. `taken` are the ids of the sources before it.
 */
export function releaseId(input: ChartInput, taken: ReadonlySet<string | undefined>, record?: StackRecord): string {
  const stated = `${input.namespace}/${input.name}`;
  const free = record?.releases?.filter(({ id }) => id.split('#')[0] === stated && !taken.has(id)) ?? [];
  const recorded = free.find(({ inputs }) => record && inputs === inputsOf(input, record)) ?? free[0];
  let id = recorded?.id ?? stated;
  for (let count = 2; taken.has(id); count++) id = `${stated}#${count}`;
  return id;
}

function inputsOf({ chart, values }: ChartInput, { salt }: StackRecord): string {
  return hashOf(salt, [chart.digest, values]);
}

/** While the chart, its values and the cluster's version are the same, the rendering in the record stands. */
export async function readRelease(input: ChartInput, request: ReleaseRequest): Promise<ReadRelease> {
  const { id, target } = request;
  const { cluster, record, coming } = target;
  const { name: chart, version } = input.chart;
  const [inputs, clusterVersion] = [inputsOf(input, record), await target.version()];
  const recorded = record.releases?.find((release) => release.id === id);
  const isSame = recorded?.inputs === inputs && !target.rerender?.(id);
  const stored = isSame ? await target.rendering(recorded) : undefined;
  if (stored && recorded?.clusterVersion === clusterVersion) {
    const { revision, output, rendering } = recorded;
    const release = { id, chart, version, revision, inputs, clusterVersion, output, rendering };
    return { ...fromRecord(stored, recorded.settled), loaded: { release, notes: stored.notes } };
  }

  target.onRender();
  const view = { cluster, version: clusterVersion, coming, show: showing(input, request) };
  let result: Awaited<ReturnType<typeof firstRendering>>;
  if (!recorded) result = await firstRendering(input, view, request);
  else {
    const revision = recorded.revision + (recorded.installed && !isSame ? 1 : 0);
    // A new version of the cluster, or a lost rendering, is no wish for an upgrade.
    const rendered = await (isSame
      ? renderKeeping(input, view, revision, ownObjects(request))
      : renderAnew(input, view, revision));
    result = { revision, rendered: stored ? withStoredValues(rendered, stored) : rendered };
  }
  const { revision, rendered, wasInstalled } = result;
  const notes = await request.notesOf(rendered);
  const objects = rendered.documents.map(({ locate: _, ...object }) => object);
  const output = hashOf(
    record.salt,
    objects.map(({ manifest }) => manifest),
  );
  const release = { id, chart, version, revision, inputs, clusterVersion, output };
  return { ...rendered, loaded: { release, fresh: { objects, notes }, notes, wasInstalled } };
}

/** Once a rendering has been applied, a change to one of its generated fields is only the repair of drift. */
function fromRecord({ objects }: Rendering, isSettled: boolean): Rendered {
  const documents = objects.map((object) => ({
    ...object,
    generated: isSettled ? undefined : object.generated,
    locate: () => object.source,
  }));
  return { documents, diagnostics: [], warnings: [] };
}

/** An object that is not live, such as a Job that has been cleaned up, keeps the values that were generated for it. */
function withStoredValues(rendered: Rendered, stored: Rendering): Rendered {
  const earlier = counterparts<RenderedObject>(byFileName(rendered.documents), byFileName(stored.objects));
  const byManifest = new Map([...earlier].map(([{ manifest }, old]) => [manifest, old.manifest]));
  const documents = rendered.documents.map((document) => {
    const old = byManifest.get(document.manifest);
    const restore = (manifest: JsonObject, path: FieldPath): JsonObject =>
      withValue(manifest, path, valueAt(old, ...path) ?? valueAt(manifest, ...path));
    return { ...document, manifest: (document.generated ?? []).reduce(restore, document.manifest) };
  });
  return { ...rendered, documents };
}

/** For comparing with the rendering of another run: the path of a local chart depends on the folder that kplan runs in. */
export function byFileName(objects: readonly RenderedObject[]): RenderedObject[] {
  return objects.map((object) => ({ ...object, source: { ...object.source, file: basename(object.source.file) } }));
}

/** For a release that the record does not know. Its objects may be there all the same, and then keep their values. */
async function firstRendering(
  input: ChartInput,
  view: ViewOfCluster,
  request: ReleaseRequest,
): Promise<{ revision: number; rendered: Rendered; wasInstalled?: boolean }> {
  const { target, id } = request;
  const template = await helmTemplate(input, view);
  const own = template.documents.filter(({ manifest }) => !SHARED_KINDS.includes(String(manifest.kind)));
  const lives = [...(await liveObjects(own, target.cluster, input.namespace)).values()];
  if (lives.length === 0) return { revision: 1, rendered: await renderAnew(input, view, 1, template) };

  const wasInstalled = isInstalled(own, lives, target);
  const revision = wasInstalled ? (await helmRevision(input, view)) + 1 : 1;
  const isOwn = ownObjects(request, wasInstalled ? lives : []);
  const asOwner = { ...view, show: showing(input, request, isOwn) };
  const rendered = await (target.rerender?.(id)
    ? renderAnew(input, asOwner, revision)
    : renderKeeping(input, asOwner, revision, isOwn));
  return { revision, rendered, wasInstalled };
}

/**
 * Whether the live objects show that the chart's install hooks are over. An object of another release or stack may only
 * be one that the two share, so it takes a workload among those, or most of the chart.
 */
function isInstalled(own: readonly Document[], lives: readonly JsonObject[], { record, marks }: ChartCluster): boolean {
  const entries = entriesById(record);
  const isOrdinary = (object: JsonObject): boolean => !textAt(object, 'metadata', 'annotations', 'helm.sh/hook');
  const isWorkload = (live: JsonObject): boolean =>
    podTemplates(live).length > 0 && isOrdinary(live) && live.kind !== 'Job';
  const signOf = (live: JsonObject): 'sure' | 'shared' | undefined => {
    const entry = entries.get(formatId(refOf(live)));
    const other = record.releases?.find(({ id }) => id === entry?.release);
    if (entry?.uid && !(other ?? record).installed) return undefined;
    if (isWorkload(live) || (entry?.uid ? !other : toolOwner(live))) return 'sure';
    return entry?.uid || otherSet(live, marks) ? 'shared' : undefined;
  };
  const shared = lives.filter((live) => isOrdinary(live) && signOf(live) === 'shared');
  const ordinary = own.filter(({ manifest }) => isOrdinary(manifest));
  return lives.some((live) => signOf(live) === 'sure') || 2 * shared.length > ordinary.length;
}

/** Charts name Jobs after the revision, so the count goes on from Helm's. */
async function helmRevision({ name, namespace }: ChartInput, { cluster }: ViewOfCluster): Promise<number> {
  const query = { apiVersion: 'v1', kind: 'Secret', namespace, labelSelector: `owner=helm,name=${name}` };
  const revisions = await unlessForbidden(cluster.list({ ...query, metadataOnly: true }), []);
  return Math.max(1, ...revisions.map((secret) => Number(textAt(secret, 'metadata', 'labels', 'version')) || 1));
}

/**
 * A record from before releases does not say which source an object came from. `taken` are the objects that the release
 * takes over: if it was renamed or has moved, all that their former release or stack holds may be its own.
 */
function ownObjects(
  { id, target: { record } }: ReleaseRequest,
  taken: readonly JsonObject[] = [],
): (live: JsonObject) => boolean {
  const entries = entriesById(record);
  const unknown = record.releases?.some((release) => release.id === id) ? undefined : id;
  const holderOf = (live: JsonObject): string | undefined => {
    const entry = entries.get(formatId(refOf(live)));
    return entry ? (entry.release ?? unknown) : partOf(live);
  };
  const holders = new Set([id, ...taken.flatMap((live) => holderOf(live) ?? [])]);
  return (live) => holders.has(holderOf(live) ?? '');
}

/** A chart may leave out an object that it finds without Helm's marks, taking it for someone else's. */
function showing(
  { name, namespace }: ChartInput,
  request: ReleaseRequest,
  isOwn = ownObjects(request),
): ViewOfCluster['show'] {
  const marks = [
    ['annotations', 'meta.helm.sh/release-name', name],
    ['annotations', 'meta.helm.sh/release-namespace', namespace],
    ['labels', 'app.kubernetes.io/managed-by', 'Helm'],
  ] as const;
  return (live) => {
    if (isSecret(live)) request.onSecret(live);
    if (!isOwn(live)) return live;
    return marks.reduce((object, [field, key, value]) => withValue(object, ['metadata', field, key], value), live);
  };
}
