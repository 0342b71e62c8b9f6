import { type Cluster, folder } from '../../support/harness.js';
import { unique } from '../../support/stack.js';
import { generate } from '../generator/generate.js';
import { type Change, type Declared, describeChange, type Step } from '../generator/history.js';
import { idOf, manifestOf, refOf } from '../generator/objects.js';
import type { Run, Violation, Wanted } from '../oracle/evidence.js';
import { judge } from '../oracle/judge.js';
import { emptyMemory } from '../oracle/memory.js';
import { apiOf } from './api.js';
import { makeChange } from './by-hand.js';
import { coveredByChange, coveredByRun } from './coverage.js';
import { argumentsOf, revisionsOf, writeProject } from './project.js';
import { runStep, start, writesSince } from './run.js';
import { containersOf, type State, snapshot } from './snapshot.js';

export interface Played {
  /** Those of the first step that has any, where the history stops. */
  readonly violations: readonly Violation[];
  /** A word for each thing that happened, as often as it did. */
  readonly covered: readonly string[];
  /** The steps, and the output of the last run. */
  readonly story: string;
}

const wantedOf = (object: Declared): Wanted => ({ id: idOf(object), stack: object.stack, marked: !!object.mark });

/** Plays the history of one seed with the CLI at `bin`, has the oracle judge each run, and cleans up. */
export async function play(cluster: Cluster, bin: string, seed: number): Promise<Played> {
  const home = unique('history');
  const steps = generate(seed, home);
  const containers = containersOf(home, steps);
  const cli = { cluster, bin, dir: folder() };
  const api = apiOf(cluster);
  const memory = emptyMemory();
  const doomed = new Set<string>();
  const revisionInputs = new Map<string, readonly Wanted[]>();
  const covered: string[] = [];
  const story: string[] = [];
  const look = () => snapshot(api, home, containers, doomed);
  let state: State = { at: 0, objects: [], records: [] };
  let output = '';

  async function change(step: Step, changes: readonly Change[], midRun: boolean): Promise<State> {
    for (const one of changes) {
      if (!(await makeChange(api, one, look))) continue;
      story.push(`  ${midRun ? 'mid-run' : 'by hand'}: ${describeChange(one)}`);
      covered.push(...coveredByChange(one, step, midRun));
    }
    return changes.length > 0 ? look() : state;
  }

  async function playStep(step: Step): Promise<Violation[]> {
    const { command, kill } = step;
    story.push(`Step ${steps.indexOf(step) + 1}`, ...step.edits.map(({ text }) => `  files: ${text}`));
    covered.push(...step.edits.map(({ type }) => type));
    writeProject(cli.dir, home, step.input);
    const before = await change(step, step.before, false);

    const revisions = command.back ? revisionsOf(before, command.stacks[0]) : [];
    const revision = revisions.at(-1 - (command.back ?? 0)) ?? revisions.at(0);
    const files = step.input.map(wantedOf);
    const own = files.filter(({ stack }) => command.stacks.includes(stack));
    const applied = command.verb === 'apply' ? own : (revisionInputs.get(revision?.key) ?? []);
    const args = argumentsOf(command, revision?.number);
    story.push(`  kplan ${args.join(' ')}${kill ? `, killed ${kill.side} write ${kill.write}` : ''}`);

    const mark = cluster.auditMark();
    let held: State | undefined;
    const result = await runStep(cli, args, step, async () => {
      held = await change(step, step.during, true);
    });
    output = result.all;
    story.push(`  exit: ${result.signal ?? result.code} ${/^error: .*/m.exec(result.stderr) ?? ''}`);
    const after = await look();
    const writes = writesSince(cluster, mark, home);
    const { stdout, code } = result;
    const run: Run = { ...command, files, applied, before, held, after, writes, stdout, succeeded: code === 0 };
    const { losses, violations } = judge(memory, run);
    story.push(...losses.flatMap(({ object, along }) => (along ? [] : `  deleted: ${object.id}`)));
    covered.push(...coveredByRun(run, losses, result.signal !== null, result.stderr));

    for (const { object } of losses) doomed.add(object.uid);
    state = { ...after, objects: after.objects.filter(({ uid }) => !doomed.has(uid)) };
    for (const stack of command.stacks) {
      const input = applied.filter((wanted) => wanted.stack === stack);
      for (const { key } of revisionsOf(after, stack)) if (!revisionInputs.has(key)) revisionInputs.set(key, input);
    }
    if (result.signal) await start(cli, ['unlock']).done;
    // A run that was refused or killed early was never held. Its changes come all the same: a later run needs the CRD.
    if (!held) state = await change(step, step.during, false);
    if (step === steps.at(-1) && code !== 0) violations.push({ rule: 'left undone', text: 'the last apply failed' });
    return violations;
  }

  const namespace = refOf(home, 'Namespace', home);
  const told = () => `${story.join('\n')}\n\nThe last run printed:\n${output}`.replaceAll(home, 'home');
  try {
    await api.create(namespace, manifestOf(namespace));
    let violations: Violation[] = [];
    for (const step of steps) if (violations.length === 0) violations = await playStep(step);
    return { violations, covered, story: told() };
  } catch (cause) {
    throw new Error(`the history of seed ${seed} could not be played:\n${told()}`, { cause });
  } finally {
    await Promise.all([namespace, ...containers].map(api.delete));
    api.close();
  }
}
