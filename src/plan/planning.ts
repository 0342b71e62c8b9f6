import { hashOf } from '../base/json.js';
import { definedKinds } from '../ecosystems/index.js';
import { redactor, withoutCopies } from '../kube/secrets.js';
import type { Diagnostic } from '../model/diagnostic.js';
import { marksOf } from '../ownership/marks.js';
import { withoutRepeats } from './decide/list-keys.js';
import type { PlanInput, Planning } from './decision.js';

export type Report = (stack: string, diagnostic: Diagnostic) => void;

/** Indexes the inputs of the stacks that share a cluster, and introduces them to each other. */
export function prepare(inputs: readonly PlanInput[], report: Report): Planning[] {
  const own = inputs.map((input) => {
    const reportHere = (diagnostic: Diagnostic): void => report(input.stack.name, diagnostic);
    const resources = input.resources.map((resource) =>
      withoutRepeats({ ...resource, manifest: withoutCopies(resource.manifest) }, reportHere),
    );
    const entries = new Map(input.record.entries.map((entry) => [entry.id, entry]));
    return { ...input, resources, entries, report: reportHere };
  });
  const desired = own.flatMap((holder) =>
    holder.operation === 'apply' ? holder.resources.map((resource) => ({ stack: holder.stack, resource, holder })) : [],
  );
  const definers = desired
    .map(({ resource }) => resource)
    .filter(({ ref, manifest }) => ref.kind === 'APIService' || definedKinds(manifest).length > 0);
  const crossing = own.flatMap(({ standing }) => standing.edges);
  const redact = redactor(own.flatMap(({ resources }) => resources.map(({ manifest }) => manifest)));

  return own.map((input) => {
    const { name } = input.stack;
    const objects = new Map(desired.filter(({ stack }) => stack.name !== name).map((one) => [one.resource.id, one]));
    const changes = (id: string): boolean => {
      const { holder, resource } = objects.get(id) ?? {};
      return holder !== undefined && holder.entries.get(id)?.applied !== hashOf(holder.record.salt, resource?.manifest);
    };
    const shared = crossing.filter((edge) => edge.dependentStack === name || edge.prerequisiteStack === name);
    return {
      ...input,
      definers,
      redact,
      neighbours: { stacks: own.map(({ stack }) => stack), objects, changes },
      edges: [...input.graph.edges, ...shared],
      marks: marksOf(input.stack),
      byId: new Map(input.resources.map((resource) => [resource.id, resource])),
    };
  });
}
