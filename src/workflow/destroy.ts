import pMap from 'p-map';
import { reachable } from '../../graph/reach.js';
import { inferProject } from '../infer/stacks.js';
import { throwIfErrors } from '../model/diagnostic.js';
import type { StackRecord } from '../model/record.js';
import { newRecord } from '../record/format.js';
import type { PlanOptions } from './options.js';
import { planRequests, request, stackInput } from './requests.js';
import { resolveIds } from './stacks/ids.js';
import { hasBareHome } from './stacks/implicit-namespaces.js';
import { readInputs } from './stacks/input.js';
import { asRecorded, noSuchStack, type Stack } from './stacks/open.js';
import type { Proposal, Scope } from './stacks/plan.js';
import { droppedStacks, namesake, stillNeeded } from './stacks/relations.js';

const OTHER_PROJECT =
  'destroy it from that project; if it is this one under a new name or path, apply once with --adopt';

/** A plan with nothing desired. The input last applied is read from the record, for its hooks and its edges. */
export async function proposeDestroy({ stacks, others, declared }: Scope, options: PlanOptions): Promise<Proposal[]> {
  throwIfErrors(stacks.flatMap((stack) => namesake(stack, declared.project, OTHER_PROJECT)));
  const inputs = await readInputs(await pMap(stacks, (stack) => asRecorded(stack)), options.host);
  const members = await pMap(stacks, async (stack, index) => ({
    stack,
    record: await recordOf(stack),
    resources: inputs[index]?.resources ?? [],
  }));
  // Alone, a stack has its order in its record, and only its hooks need a graph.
  const related = members.map((one) => ({
    ...one,
    resources: one.resources.filter(({ directives }) => directives.hook || stacks.length > 1),
  }));
  const project = inferProject(related.map(stackInput));

  const ids = members.flatMap(({ record }) => record.entries.map(({ id }) => id));
  const all = members.flatMap(({ resources }) => resources);
  const typed = resolveIds(options.targets ?? [], ids, all, options.namespace);
  const targets = typed.length > 0 ? [...reachable(typed, project.teardown, 'dependents')] : undefined;
  throwIfErrors(targets ? [] : await stillNeeded(stacks, others));

  const absent = members.filter(({ stack, record }) => !stack.stored && record.entries.length === 0);
  const warnings = [
    ...(await pMap(absent, ({ stack }) => noSuchStack(stack))),
    ...(await droppedStacks(stacks, declared)),
  ];
  const requests = members.map(({ stack, resources, record }) => {
    const edges = project.teardown.filter((edge) => edge.dependentStack === stack.key.name);
    const standing = {
      dependsOn: stack.config.dependsOn,
      uses: [],
      edges,
      reserved: new Map(),
      givers: new Set<string>(),
    };
    const particulars = { implicit: new Set<string>(), record, options: { targets, hooks: options.hooks }, standing };
    return request(stack, resources, project, { ...particulars, operation: 'destroy' });
  });
  return planRequests(stacks, requests, warnings);
}

async function recordOf(stack: Stack): Promise<StackRecord> {
  const home = { id: `Namespace/${stack.key.namespace}`, apiVersion: 'v1', pending: true };
  return stack.stored?.record ?? { ...newRecord(), entries: (await hasBareHome(stack)) ? [home] : [] };
}
