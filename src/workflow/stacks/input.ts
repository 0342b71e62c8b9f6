import { groupBy } from '../../base/collections.js';
import { canonicalJson } from '../../base/json.js';
import { definedKinds } from '../../ecosystems/index.js';
import type { DefinedKind } from '../../kube/defined-kinds.js';
import { served } from '../../kube/discovery.js';
import { identify, readSources } from '../../load/index.js';
import type { ClusterReader } from '../../model/cluster.js';
import { type Diagnostic, isError, problem } from '../../model/diagnostic.js';
import type { Host } from '../../model/host.js';
import { formatKind, type GroupKind } from '../../model/id.js';
import type { StackConfig } from '../../model/project.js';
import type { Document, Resource } from '../../model/resource.js';

export interface Documents {
  readonly documents: readonly Document[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Where one stack's manifests come from, and for where. */
export interface Origin {
  readonly config: StackConfig;
  /** For objects that name none. */
  readonly namespace: string;
  readonly cluster?: ClusterReader;
  /** In place of the sources: the manifests of a revision. */
  readonly documents?: readonly Document[];
  /** The ids that the stack's record has. */
  readonly owns?: ReadonlySet<string>;
}

export interface Input {
  readonly resources: readonly Resource[];
  /** If any is an error, `resources` is incomplete. */
  readonly diagnostics: readonly Diagnostic[];
}

/** Reads and identifies the manifests of stacks. Each may use the kinds that any on its cluster defines. */
export async function readInputs(origins: readonly Origin[], host: Host): Promise<Input[]> {
  const first = await Promise.all(origins.map((origin) => readOnce(origin, host, [])));
  const defined = first.map(({ documents }) => documents.flatMap(({ manifest }) => definedKinds(manifest)));
  const inputs = await Promise.all(
    origins.map(async (origin, index): Promise<Input> => {
      const kinds = defined.filter((_, other) => placeOf(origins[other] as Origin) === placeOf(origin)).flat();
      const scopes = new Map(kinds.map((kind) => [formatKind(kind), kind.namespaced]));
      const discovery = await origin.cluster?.discover();
      // A chart must render now as it will once those kinds are served, or the next plan would not be empty.
      const coming = kinds.filter((kind) => discovery && !served(discovery, kind));
      const again = first[index]?.askedCluster && coming.length > 0;
      const read = (again ? await readOnce(origin, host, coming) : first[index]) as Documents;
      const isNamespaced = (kind: GroupKind): boolean | undefined =>
        scopes.get(formatKind(kind)) ?? (discovery && served(discovery, kind)?.namespaced);
      const { resources, diagnostics: found } = identify(read.documents, { namespace: origin.namespace, isNamespaced });
      const diagnostics = [...read.diagnostics, ...found];
      const empty = resources.length === 0 && !diagnostics.some(isError) && !origin.documents;
      return { resources, diagnostics: empty ? [emptyInput(origin.config)] : diagnostics };
    }),
  );
  return origins.length > 1 ? withOneOwnerEach(inputs, origins) : inputs;
}

function placeOf({ cluster, config }: Origin): string {
  return cluster?.server ?? config.context ?? '';
}

async function readOnce(
  origin: Origin,
  host: Host,
  coming: readonly DefinedKind[],
): Promise<Documents & { askedCluster: boolean }> {
  const { config, namespace, cluster, documents } = origin;
  if (documents) return { documents, diagnostics: [], askedCluster: false };
  let askedCluster = false;
  const describe = async (reader: ClusterReader): Promise<{ version: string; apiVersions: string[] }> => {
    askedCluster = true;
    const present = [...(await reader.discover()).kinds.values()].flat();
    const future = coming.flatMap(({ group, kind, versions }) =>
      versions.map((one) => ({ apiVersion: `${group}/${one}`, kind })),
    );
    const apiVersions = [...present, ...future].flatMap(({ apiVersion, kind }) => [
      apiVersion,
      `${apiVersion}/${kind}`,
    ]);
    return { version: await reader.version(), apiVersions: [...new Set(apiVersions)].sort() };
  };
  const { name: stack, sources, variables } = config;
  const read = await readSources(sources, {
    host,
    namespace,
    stack,
    variables,
    cluster: cluster && (() => describe(cluster)),
  });
  return { ...read, askedCluster };
}

/** Empty input would prune everything, and is far more often a broken pipeline than a wish. */
function emptyInput({ sources }: StackConfig): Diagnostic {
  const names = sources.map((source) => (source.type === 'helm' ? source.chart : source.path));
  const where = names.map((name) => (name === '-' ? 'standard input' : name)).join(', ');
  return problem('empty-input', `no objects in ${where}, so nothing is applied or pruned`, {
    hint: 'to remove a whole stack, use `kplan destroy`',
  });
}

/** An object that several stacks define alike, such as a shared Namespace, goes to the one that has it, or the first. */
function withOneOwnerEach(inputs: readonly Input[], origins: readonly Origin[]): Input[] {
  const all = inputs.flatMap(({ resources }, index) =>
    resources
      .filter(({ directives }) => directives.mode !== 'await')
      .map((resource) => ({ resource, origin: origins[index] as Origin })),
  );
  const ceded = new Set<Resource>();
  const clashes = new Map<Origin, Diagnostic[]>();
  for (const rivals of groupBy(all, ({ resource, origin }) => `${placeOf(origin)} ${resource.id}`).values()) {
    const owner = rivals.find(({ resource, origin }) => origin.owns?.has(resource.id)) ?? rivals[0];
    for (const { resource, origin } of rivals.filter((rival) => rival !== owner)) {
      ceded.add(resource);
      if (canonicalJson(resource.manifest) === canonicalJson(owner.resource.manifest)) continue;
      const clash = problem(
        'duplicate-object',
        `is defined differently by stacks ${owner.origin.config.name} and ${origin.config.name}`,
        {
          resource: resource.id,
          source: resource.source,
          details: [{ source: owner.resource.source, text: 'the other definition' }],
          hint: 'an object belongs to one stack: remove one of the two',
        },
      );
      clashes.set(origin, [...(clashes.get(origin) ?? []), clash]);
    }
  }
  return inputs.map(({ resources, diagnostics }, index) => ({
    resources: resources.filter((resource) => !ceded.has(resource)),
    diagnostics: [...diagnostics, ...(clashes.get(origins[index] as Origin) ?? [])],
  }));
}
