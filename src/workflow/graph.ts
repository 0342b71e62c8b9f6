import { stage } from '../base/trace.js';
import { inferProject, mergedGraph } from '../infer/stacks.js';
import type { Graph } from '../model/dependency.js';
import { throwIfErrors } from '../model/diagnostic.js';
import type { Resource } from '../model/resource.js';
import type { InputOptions } from './options.js';
import { declareStacks } from './stacks/declare.js';
import { resolveIds } from './stacks/ids.js';
import { readWithoutCluster, toInfer } from './stacks/input.js';

/** The dependencies among the manifests. Needs no cluster. Its `diagnostics` are warnings; errors are thrown. */
export async function graph(options: InputOptions): Promise<Graph> {
  return (await loadAndInfer(options)).graph;
}

/** The graph, and the full id in it of what a person typed. */
export async function graphAround(typed: string, options: InputOptions): Promise<{ graph: Graph; id: string }> {
  const { graph: whole, resources } = await loadAndInfer(options);
  const ids = whole.nodes.filter(({ type }) => type !== 'barrier').map(({ id }) => id);
  return { graph: whole, id: resolveIds([typed], ids, resources, options.namespace)[0] ?? typed };
}

async function loadAndInfer(options: InputOptions): Promise<{ graph: Graph; resources: readonly Resource[] }> {
  const declared = await declareStacks(options, 'graph');
  const loaded = await stage('load', () => readWithoutCluster(declared, options));
  const inferred = await stage('infer', () => {
    const stacks = loaded.map(toInfer);
    const project = inferProject(stacks);
    return (declared.file === undefined ? [...project.graphs.values()][0] : undefined) ?? mergedGraph(stacks, project);
  });
  const diagnostics = [...loaded, inferred].flatMap((part) => part.diagnostics);
  throwIfErrors(diagnostics);
  const { nodes, edges, dropped } = inferred;
  return { graph: { nodes, edges, dropped, diagnostics }, resources: loaded.flatMap(({ resources }) => resources) };
}
