import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import pMap from 'p-map';
import { stage } from '../base/trace.js';
import { failure, throwIfErrors } from '../model/diagnostic.js';
import type { LoadedStack, PlannedStack, Stack } from '../model/stack.js';
import { breakLock, lockAddress } from '../record/lock.js';
import type { DestroyOptions, InputOptions, RunResult } from './options.js';
import { reviewAndRun } from './run/review.js';
import { type Session, withSession } from './session.js';
import { declareStacks } from './stacks/declare.js';
import { hasUnrecordedNamespace } from './stacks/implicit-namespaces.js';
import { inferTeardown } from './stacks/infer.js';
import { readInputs } from './stacks/input.js';
import { openStacks, type StackSet } from './stacks/open.js';
import { planStacks } from './stacks/plan.js';
import { atRevision } from './stacks/records.js';
import { ofOtherProject } from './stacks/relations.js';

/** Deletes all that a stack owns, in reverse order, from its record alone. */
export function destroy(options: DestroyOptions): Promise<RunResult> {
  return withSession(options, 'write', async (session) => {
    const planned = await planDestroy(options, session);
    if (planned.some(({ recordVersion, work }) => recordVersion || work.plan.steps.length > 0))
      return reviewAndRun(planned, options, {});
    // A destroy that was killed at its very end leaves only its lock.
    for (const { cluster, key } of planned) await breakLock(cluster, lockAddress(key), 'if expired');
    const plans = planned.map(({ work }) => work.plan);
    options.onPlan?.(plans);
    return { outcome: 'succeeded', plans };
  });
}

/** A plan with nothing desired. The input last applied is read from the record, for its hooks and its edges. */
export async function planDestroy(options: DestroyOptions, session: Session): Promise<PlannedStack[]> {
  const declared = await declareStacks(options, 'record');
  const opened = await openStacks(declared, options, session);
  refuseMistakenStacks(opened, options);
  const loaded = await loadLastApplied(opened, options);
  const inferred = await inferTeardown(loaded, options);
  return planStacks(inferred, { hooks: options.hooks });
}

function refuseMistakenStacks({ declared, stacks }: StackSet, { paths, host }: InputOptions): void {
  const missing = paths?.find((path) => path !== '-' && !existsSync(resolve(host.cwd, path)));
  if (missing !== undefined && !stacks.some(({ recordVersion }) => recordVersion)) {
    throw failure('path-not-found', `no such file or folder: ${missing}`, {
      hint: `to name a stack, pass --stack ${missing}`,
    });
  }
  const hint = 'destroy it from that project; if it is this one under a new name or path, apply once with --adopt';
  throwIfErrors(stacks.flatMap((stack) => ofOtherProject(stack, declared.project, hint)));
}

function loadLastApplied(opened: StackSet, { host }: InputOptions): Promise<StackSet<LoadedStack>> {
  return stage('load', async () => {
    const recorded = await pMap(opened.stacks, async (stack) => atRevision(await withUnrecordedNamespace(stack)));
    return { ...opened, stacks: await readInputs(recorded, host) };
  });
}

async function withUnrecordedNamespace(stack: Stack): Promise<Stack> {
  if (!(await hasUnrecordedNamespace(stack))) return stack;
  const entry = { id: `Namespace/${stack.key.namespace}`, apiVersion: 'v1', pending: true };
  return { ...stack, record: { ...stack.record, entries: [entry] } };
}
