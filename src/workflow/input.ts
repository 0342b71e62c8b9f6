import { inferGraph } from '../infer/index.js';
import { identify, readDocuments } from '../load/index.js';
import { definedKinds } from '../model/defined-kinds.js';
import type { Graph } from '../model/dependency.js';
import { type Diagnostic, failure, isError, problem, throwIfErrors } from '../model/diagnostic.js';
import { formatKind } from '../model/id.js';
import { idMatcher } from '../model/match-id.js';
import type { Document, Resource } from '../model/resource.js';
import type { InputOptions } from './options.js';

export interface Documents {
  readonly documents: readonly Document[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Reads the manifests. Empty input is an error, since it would prune everything. */
export async function readInput({ paths = [], host }: InputOptions): Promise<Documents> {
  if (paths.length === 0) {
    throw failure('no-input', 'no manifests given', { hint: 'name files or folders, or - for standard input' });
  }
  const read = await readDocuments(paths, host);
  if (read.documents.length > 0 || read.diagnostics.some(isError)) return read;
  return { ...read, diagnostics: [...read.diagnostics, emptyInput(paths)] };
}

export function emptyInput(paths: readonly string[]): Diagnostic {
  const where = paths.map((path) => (path === '-' ? 'standard input' : path)).join(', ');
  return problem('empty-input', `no objects to apply in ${where}, so nothing is pruned`, {
    hint: 'to remove a whole stack, use `kplan destroy`',
  });
}

/** The dependencies among the manifests. Needs no cluster. Its `diagnostics` are warnings; errors are thrown. */
export async function graph(options: InputOptions): Promise<Graph> {
  return (await offlineGraph(options)).graph;
}

export async function offlineGraph(options: InputOptions): Promise<{ graph: Graph; resources: readonly Resource[] }> {
  const read = await readInput(options);
  const { resources, diagnostics: ofIdentity } = identify(read.documents, {
    namespace: options.namespace ?? 'default',
  });
  const inferred = inferGraph(resources);
  const diagnostics = [...read.diagnostics, ...ofIdentity, ...inferred.diagnostics];
  throwIfErrors(diagnostics);
  return { graph: { ...inferred, diagnostics }, resources };
}

/** The full ids of what a person typed. `resources` supplies the plurals and short names of custom kinds. */
export function resolveIds(
  typed: readonly string[],
  ids: Iterable<string>,
  resources: readonly Resource[],
  namespace?: string,
): string[] {
  const kinds = new Map(
    resources.flatMap(({ manifest }) => definedKinds(manifest)).map((kind) => [formatKind(kind), kind]),
  );
  const match = idMatcher(ids, (groupKind) => {
    const kind = kinds.get(formatKind(groupKind));
    return kind ? [kind.plural, ...kind.shortNames] : [];
  });
  return typed.map((text) => {
    const found = match(text, namespace);
    if (found.type === 'found') return found.id;
    if (found.type === 'ambiguous') {
      throw failure('ambiguous-id', `${text} could be several objects`, {
        details: found.candidates.map((id) => ({ text: id })),
      });
    }
    const hint = found.nearest ? `did you mean ${found.nearest}?` : 'write it as Kind/name or Kind/namespace/name';
    throw failure('unknown-object', `there is no ${text} in this stack`, { hint });
  });
}
