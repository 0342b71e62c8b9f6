import { inferProject, mergedGraph } from '../infer/stacks.js';
import type { Graph } from '../model/dependency.js';
import { throwIfErrors } from '../model/diagnostic.js';
import type { Resource } from '../model/resource.js';
import type { InputOptions } from './options.js';
import { declare } from './stacks/declare.js';
import { resolveIds } from './stacks/ids.js';
import { readInputs } from './stacks/input.js';

/** The dependencies among the manifests. Needs no cluster. Its `diagnostics` are warnings; errors are thrown. */
export async function graph(options: InputOptions): Promise<Graph> {
  return (await infer(options)).graph;
}

/** The graph, and the full id in it of what a person typed. */
export async function graphAround(typed: string, options: InputOptions): Promise<{ graph: Graph; id: string }> {
  const { graph: whole, resources } = await infer(options);
  const ids = whole.nodes.filter(({ type }) => type !== 'barrier').map(({ id }) => id);
  return { graph: whole, id: resolveIds([typed], ids, resources, options.namespace)[0] ?? typed };
}

async function infer(options: InputOptions): Promise<{ graph: Graph; resources: readonly Resource[] }> {
  const { chosen, file } = await declare(options, 'graph');
  const origins = chosen.map((config) => ({ config, namespace: config.namespace ?? options.namespace ?? 'default' }));
  const inputs = await readInputs(origins, options.host);
  const stacks = chosen.map((config, index) => ({
    ...config,
    place: config.context ?? '',
    resources: inputs[index]?.resources ?? [],
  }));
  const project = inferProject(stacks);
  const whole = (file === undefined ? [...project.graphs.values()][0] : undefined) ?? mergedGraph(stacks, project);
  const diagnostics = [...inputs.flatMap((input) => input.diagnostics), ...whole.diagnostics];
  throwIfErrors(diagnostics);
  const { nodes, edges, dropped } = whole;
  return { graph: { nodes, edges, dropped, diagnostics }, resources: stacks.flatMap(({ resources }) => resources) };
}
