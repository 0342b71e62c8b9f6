import pMap from 'p-map';
import { readDirectives } from '../annotations/index.js';
import { canonicalJson, type JsonObject } from '../base/json.js';
import { formatId, refOf } from '../model/id.js';
import type { Step } from '../model/plan.js';
import type { Entry, Revision, StackRecord } from '../model/record.js';
import type { Task, WriteTask } from '../model/work.js';
import { keepGuard } from '../ownership/keep.js';
import { isOneShot, jobHash } from '../plan/decide/jobs.js';
import { namespaceResource } from '../plan/observe/namespaces.js';
import { readInput } from '../record/store.js';
import { type Amendment, amend, isTriggered } from './amend.js';
import type { PlanningOptions } from './options.js';
import { asRecorded, type Stack } from './stacks/open.js';
import { type Proposal, proposeApply, type Scope } from './stacks/plan.js';

const NOWHERE = { file: '', line: 0 };

/** The plans that take each of the scope's stacks back to its revision in `revisions`, which is by stack name. */
export async function proposeRollback(
  scope: Scope,
  revisions: ReadonlyMap<string, Revision>,
  options: PlanningOptions,
): Promise<Proposal[]> {
  const stacks = await pMap(scope.stacks, async (stack) =>
    withoutImplicit(await asRecorded(stack, revisions.get(stack.key.name))),
  );
  const proposals = await proposeApply({ ...scope, stacks }, { ...options, occasion: 'rollback' });
  return pMap(proposals, (proposal, index) => withoutReruns(proposal, stacks[index] as Stack));
}

/** A revision holds the Namespaces that `--create-namespace` added as if they were input. They are added again. */
function withoutImplicit(stack: Stack): Stack {
  const { documents = [], stored, config } = stack;
  const entries = new Map(stored?.record.entries.map((entry) => [entry.id, entry]));
  const used = new Set([stack.key.namespace, ...documents.map(({ manifest }) => refOf(manifest).namespace)]);
  const isImplicit = (manifest: JsonObject): boolean => {
    const { kind, name } = refOf(manifest);
    if (kind !== 'Namespace' || !used.has(name)) return false;
    const entry = entries.get(formatId(refOf(manifest)));
    const isBare = canonicalJson(manifest) === canonicalJson(namespaceResource(name, NOWHERE).manifest);
    return isBare && (!entry || entry.implicit === true);
  };
  const stated = documents.filter(({ manifest }) => !isImplicit(manifest));
  return { ...stack, documents: stated, config: { ...config, createNamespace: stated.length < documents.length } };
}

/** The record remembers only a Job's latest success, but a revision that succeeded vouches for all of its Jobs. */
async function withoutReruns(proposal: Proposal, stack: Stack): Promise<Proposal> {
  const { work, live } = proposal;
  const record = stack.stored?.record as StackRecord;
  const entries = new Map(record.entries.map((entry) => [entry.id, entry]));
  const startsJob = (step: Step, task: Task | undefined): task is WriteTask => {
    if (step.action === 'run' || task?.type !== 'write' || task.uid || isTriggered(step)) return false;
    const manifest = work.manifests[step.resource] ?? {};
    return isOneShot({ ref: refOf(manifest), manifest });
  };
  const jobs = work.plan.steps.filter((step) => startsJob(step, work.tasks[step.id])).map(({ resource }) => resource);
  const finished = await succeededBefore(stack, record, jobs);

  return amend(proposal, record, (step, task) => {
    const { resource, action } = step;
    const [manifest = {}, entry] = [work.manifests[resource], entries.get(resource)];
    if (action === 'run') return isRollbackHook(manifest, step) ? undefined : {};
    if (action === 'delete' && entry?.implicit) return { note: 'made by --create-namespace' };
    if (!startsJob(step, task)) return undefined;
    const succeeded = jobHash(record.salt, manifest);
    return finished.has(succeeded) ? notAgain(task, succeeded, entry, live.get(resource)) : undefined;
  });
}

async function succeededBefore(
  { cluster, key }: Stack,
  record: StackRecord,
  ids: readonly string[],
): Promise<Set<string>> {
  const good = record.revisions.flatMap(
    ({ outcome, input }) => (ids.length > 0 && outcome === 'succeeded' && input) || [],
  );
  const hashes = await pMap(
    new Map(good.map((input) => [input.digest, input])).values(),
    async (input) => {
      const manifests = await readInput(cluster, key, input);
      return ids.flatMap((id) => (manifests[id] ? jobHash(record.salt, manifests[id]) : []));
    },
    { concurrency: 2 },
  );
  return new Set(hashes.flat());
}

/** A later revision's Job is removed, as anything that revision added is; left there, the next apply would replace it. */
function notAgain(
  task: WriteTask,
  succeeded: string,
  entry: Entry | undefined,
  live: JsonObject | undefined,
): Amendment {
  const note = 'already ran under an earlier revision';
  const { applied } = task.onWritten;
  const memory = { applied, succeeded, uid: undefined, pending: undefined, verified: undefined, names: undefined };
  const { address, uid } = task.replaces ?? {};
  if (!live || !address || !uid) return { note, entry: memory };
  if (entry?.succeeded === succeeded || keepGuard(live, entry, 'apply')) return { note };
  const removal = { type: 'delete', address, uid, adoptedFrom: entry?.adoptedFrom, onSucceeded: memory } as const;
  return { note: 'of a later revision; the earlier one is not run again', task: removal };
}

/** Only Helm has hooks for a rollback. Any other, such as a migration, was written for going forward. */
function isRollbackHook(manifest: JsonObject, { phase }: Step): boolean {
  const { triggers = [] } = readDirectives(manifest, () => NOWHERE).directives.hook ?? {};
  return triggers.some((trigger) => trigger.occasion === 'rollback' && trigger.phase === phase);
}
