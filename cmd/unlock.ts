import type { CommandModule } from 'yargs';
import { safeText } from '../src/ui/safe-text.js';
import { defineCommand } from './command.js';
import { STACK_FLAGS, stackOptions } from './flags.js';
import { print } from './terminal.js';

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
