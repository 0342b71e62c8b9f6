// The commands that change the cluster once, and end.
import type { CommandModule } from 'yargs';
import { safeText } from '../src/ui/safe-text.js';
import { defineCommand } from './command.js';
import {
  APPLY_SHAPING,
  DELETE_FLAGS,
  deleteOptions,
  HOOKS_FLAG,
  PLANNING_FLAGS,
  planningOptions,
  RUN_FLAGS,
  refuseFlags,
  runOptions,
  STACK_FLAGS,
  stackOptions,
  text,
  toggle,
} from './flags.js';
import { print } from './terminal.js';

const attend: typeof import('./attend.js').attend = async (...args) => (await import('./attend.js')).attend(...args);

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
    const { plan, 'rollback-on-failure': rollbackOnFailure } = flags;
    const options = { ...planningOptions(flags), ...runOptions(flags), plan, rollbackOnFailure };
    const hint = 'give it to `kplan plan --out` instead';
    if (plan !== undefined) refuseFlags(flags, ['target', ...APPLY_SHAPING], 'cannot change a saved plan', hint);
    const { apply } = await import('../src/workflow/apply.js');
    return attend({ ...flags, yes: flags.yes || plan !== undefined }, apply, options);
  },
});

const { patience: _, ...DESTROY_RUN_FLAGS } = RUN_FLAGS;

export const destroyCommand: CommandModule = defineCommand({
  command: 'destroy [paths..]',
  describe: 'Delete all that a stack owns, in reverse order',
  flags: { ...STACK_FLAGS, ...DELETE_FLAGS, hooks: HOOKS_FLAG, ...DESTROY_RUN_FLAGS },
  examples: [
    ['kplan destroy k8s/', 'Remove the stack that this folder made'],
    ['kplan destroy --stack shop -n shop', 'Remove a stack by name, with no manifests'],
  ],
  async run(flags) {
    const options = { ...stackOptions(flags), ...deleteOptions(flags), ...runOptions(flags), hooks: flags.hooks };
    return attend(flags, (await import('../src/workflow/destroy.js')).destroy, options);
  },
});

export const rollbackCommand: CommandModule = defineCommand({
  command: 'rollback [revision] [paths..]',
  describe: 'Plan the way back to an earlier revision, ask, and carry it out',
  positionals: { revision: 'A number from kplan history; by default the last good revision' },
  flags: {
    ...STACK_FLAGS,
    'allow-data-loss': PLANNING_FLAGS['allow-data-loss'],
    'allow-replace': PLANNING_FLAGS['allow-replace'],
    adopt: PLANNING_FLAGS.adopt,
    'restart-on-change': PLANNING_FLAGS['restart-on-change'],
    wait: PLANNING_FLAGS.wait,
    ...RUN_FLAGS,
  },
  examples: [
    ['kplan rollback k8s/', 'Undo the last change of the stack that this folder made'],
    ['kplan rollback 3 --stack shop -n shop', 'Go back to one revision, with no manifests'],
  ],
  async run(flags) {
    const words = [flags.revision ?? [], flags.paths ?? []].flat().map(String);
    const number = words.find((word) => /^\d+$/.test(word));
    const paths = words.filter((word) => word !== number);
    const revision = number === undefined ? undefined : Number(number);
    const options = { ...planningOptions({ ...flags, paths }), ...runOptions(flags), revision };
    return attend(flags, (await import('../src/workflow/rollback.js')).rollback, options);
  },
});

export const unlockCommand: CommandModule = defineCommand({
  command: 'unlock [paths..]',
  describe: "Remove a stack's lock; a run that still holds it stops",
  flags: STACK_FLAGS,
  examples: [['kplan unlock --stack shop -n shop', 'Do not wait for the lock of a killed run to expire']],
  async run(flags) {
    const { unlock } = await import('../src/workflow/unlock.js');
    for (const { stack, holder } of await unlock(stackOptions(flags))) {
      const held = holder && safeText(`${holder.name} since ${holder.since}`);
      print(held ? `Unlocked stack ${stack}, held by ${held}\n` : `Stack ${stack} is not locked\n`);
    }
  },
});
