import { hashOf } from '../../../base/json.js';
import type { StackRecord } from '../../../model/record.js';
import type { LoadedRelease, Rendering } from '../../../model/release.js';
import type { ChartInput, Rendered } from './commands.js';
import { renderAnew, renderKeeping, withStoredValues } from './render.js';
import { firstRendering, ownObjects, type ReleaseRequest, showing } from './takeover.js';

export interface ReadRelease extends Rendered {
  readonly loaded: LoadedRelease;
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
