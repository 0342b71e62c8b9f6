import type { CommandModule } from 'yargs';
import { failure } from '../src/model/diagnostic.js';
import type { RunEvent } from '../src/model/event.js';
import { defineCommand } from './command.js';
import { PLANNING_FLAGS, planningOptions, RUN_FLAGS, runOptions, text, toggle } from './flags.js';

/** These shape a plan, so a saved one has had its say on them. */
const PLANNED = ['target', 'adopt', 'create-namespace', 'restart-on-change', 'prune', 'wait'];

export const applyCommand: CommandModule = defineCommand({
  command: 'apply [paths..]',
  describe: 'Show the plan, ask, and carry it out in dependency order',
  flags: {
    ...PLANNING_FLAGS,
    ...RUN_FLAGS,
    plan: text('Carry out this saved plan, without asking', 'Plan:'),
    'rollback-on-failure': toggle('If it fails, go back to the last good revision', 'Run:'),
  },
  examples: [
    ['kplan apply k8s/', 'Review and apply a folder'],
    ['helm template web ./chart | kplan apply - --stack web --yes', 'Apply standard input'],
    ['kplan apply --plan k8s.plan', 'Apply exactly what was reviewed'],
  ],
  async run(flags) {
    const options = { ...planningOptions(flags), ...runOptions(flags), plan: flags.plan };
    const clash = flags.plan !== undefined && PLANNED.find((name) => flags[name] !== undefined);
    if (clash) {
      const flag = `--${flags[clash] === false ? 'no-' : ''}${clash}`;
      throw failure('usage', `${flag} cannot change a saved plan`, { hint: `give it to \`kplan plan --out\` instead` });
    }
    const [apply, { attend }] = await Promise.all([
      flags['rollback-on-failure']
        ? import('../src/workflow/rollback.js').then((workflow) => workflow.applyOrRollBack)
        : import('../src/workflow/commands.js').then((workflow) => workflow.apply),
      import('./attend.js'),
    ]);
    const yes = flags.yes === true || flags.plan !== undefined;
    return attend({ output: flags.output, yes, stack: flags.stack?.join() }, (view) =>
      apply({ ...options, ...view, onEvent: flags.output === 'json' ? endingInFailure(view.onEvent) : view.onEvent }),
    );
  },
});

/** A reader of JSON goes by the last line, and an apply has failed even if the rollback after it succeeds. */
function endingInFailure(onEvent: (event: RunEvent) => void): (event: RunEvent) => void {
  let ended = false;
  return (event) => {
    if (event.type !== 'run.finished') return onEvent(event);
    const verdict = ended ? ({ outcome: 'failed', rollback: event.outcome } as const) : {};
    ended = true;
    onEvent({ ...event, ...verdict });
  };
}
