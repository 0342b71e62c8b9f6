import pMap from 'p-map';
import { edgesBy } from '../../../graph/edge.js';
import { isKind } from '../../kube/kinds.js';
import { warning } from '../../model/diagnostic.js';
import type { Phase } from '../../model/plan.js';
import type { Wait } from '../../model/work.js';
import { type Decision, type Planning, writes } from '../decision.js';
import { checkCrdUpdate } from '../guards/crd-changes.js';
import { checkFields, reportRefusals } from '../guards/refusals.js';
import type { NamespaceState } from '../observe/namespaces.js';
import type { Subject } from '../observe/resources.js';
import { decideHook } from './hooks.js';
import { TRIGGERED } from './jobs.js';
import type { LeftFields } from './left-fields.js';
import { type Circumstances, decide, openCase, type Tentative } from './resource.js';
import { configStates } from './restart.js';
import { awaiting } from './waits.js';

export interface Desired {
  readonly subjects: readonly Subject[];
  readonly namespaces: ReadonlyMap<string, NamespaceState>;
  /** The phases in which each hook runs. */
  readonly due: ReadonlyMap<string, readonly Phase[]>;
  /** The hash of the whole input. */
  readonly input: string;
  readonly leftFields: LeftFields;
  readonly waitFor: (id: string) => Wait | undefined;
}

const CONCURRENCY = 32;

/** Decides every resource of the input: CRDs first, since they shape the rest, and last what follows from the rest. */
export async function decideDesired(
  { subjects, namespaces, due, input, leftFields, waitFor }: Desired,
  planning: Planning,
): Promise<Decision[]> {
  const { graph, entries } = planning;
  const configs = configStates(planning);
  const definers = edgesBy(
    planning.edges.filter(({ rule }) => rule === 'crd'),
    'dependent',
  );
  const decided = new Map<string, Tentative[]>();
  const first = (id: string): Tentative | undefined => decided.get(id)?.[0];
  const schemaChanges = ({ resource }: Subject): boolean =>
    definers
      .get(resource.id)
      ?.some(({ prerequisite }) => writes(first(prerequisite)) || planning.neighbours.changes(prerequisite)) ?? false;

  const decideOne = async (subject: Subject, trigger?: string): Promise<Tentative[]> => {
    const { resource, live, address } = subject;
    const { id, directives, source } = resource;
    if (directives.mode === 'await') return [awaiting(id, address, waitFor(id), source)];
    const circumstances: Circumstances = {
      leave: live ? await leftFields(live, resource) : [],
      leaveIn: (later) => leftFields(later, resource),
      wait: waitFor(id),
      config: configs.get(id),
      doomed: namespaces.get(address.namespace ?? '') === 'terminating',
      schemaChanges: schemaChanges(subject),
      trigger,
    };
    if (!directives.hook) return [await checked(await decide(subject, circumstances, planning), planning)];
    const phases = due.get(id) ?? [];
    if (phases.length > 0) return decideHook(openCase(subject, circumstances, planning), phases, input);
    const idle = {
      resource: id,
      action: 'keep',
      phase: 'apply',
      source,
      changes: [],
      notes: [],
      address,
      live,
    } as const;
    return entries.has(id) && planning.operation === 'apply' ? [{ ...idle, entry: entries.get(id) }] : [];
  };
  const decideAll = (batch: readonly Subject[], triggers?: ReadonlyMap<string, string>): Promise<unknown> =>
    pMap(batch, async (one) => decided.set(one.resource.id, await decideOne(one, triggers?.get(one.resource.id))), {
      concurrency: CONCURRENCY,
    });

  await decideAll(subjects.filter(isCrd));
  const rest = subjects.filter((subject) => !isCrd(subject));
  await Promise.all([
    decideAll(rest),
    checkFields(
      rest.filter((subject) => !schemaChanges(subject)),
      planning,
    ),
  ]);
  const isNew = (id: string): boolean => ['create', 'replace'].includes(first(id)?.action ?? '');
  const reruns = graph.reruns.filter(({ job, object }) => isNew(object) && first(job)?.action === 'keep');
  const triggers = new Map(reruns.map(({ job, object }) => [job, `${TRIGGERED} ${object}`]));
  await decideAll(
    subjects.filter(({ resource }) => triggers.has(resource.id)),
    triggers,
  );

  const decisions = subjects.flatMap(({ resource }) => decided.get(resource.id) ?? []);
  reportRefusals(decisions, planning);
  return decisions;
}

function isCrd({ resource }: Subject): boolean {
  return isKind(resource.ref, 'CustomResourceDefinition.apiextensions.k8s.io');
}

async function checked(decision: Tentative, planning: Planning): Promise<Tentative> {
  const resource = planning.byId.get(decision.resource);
  if (!resource || !decision.live || decision.action !== 'update' || resource.ref.kind !== 'CustomResourceDefinition')
    return decision;
  // The server's own words for a dropped version would only repeat ours.
  return (await checkCrdUpdate(resource, decision.live, planning)) ? decision : { ...decision, refusal: undefined };
}

/** The unchanged objects that are unhealthy already. Warns where a change will not wait for one. */
export function alreadyUnhealthy(
  decisions: ReadonlyMap<string, Decision>,
  { edges, assess, report }: Planning,
): Set<string> {
  const unhealthy = new Set<string>();
  const dependents = edgesBy(
    edges.filter(({ strength, gate }) => strength === 'preferred' && gate === 'ready'),
    'prerequisite',
  );
  for (const { resource, source, action, live, task } of decisions.values()) {
    if (action !== 'keep' || !live || task?.type !== 'check' || !task.wait || !dependents.has(resource)) continue;
    const { state, message } = assess(live, task.wait.rule);
    // A Job that is still running is not broken, and what needs its work must still wait.
    if (state !== 'failed' && (state !== 'progressing' || task.onSucceeded)) continue;
    unhealthy.add(resource);
    const freed =
      dependents.get(resource)?.flatMap(({ dependent }) => (writes(decisions.get(dependent)) ? dependent : [])) ?? [];
    if (freed.length === 0) continue;
    report(
      warning('already-unhealthy', `is unhealthy already (${message}), so ${freed.join(', ')} will not wait for it`, {
        resource,
        source,
      }),
    );
  }
  return unhealthy;
}
