import type { CommandModule } from 'yargs';
import { safeText } from '../src/ui/safe-text.js';
import { defineCommand } from './command.js';
import { STACK_FLAGS, stackOptions } from './flags.js';
import { EXIT, print } from './terminal.js';

export const unlockCommand: CommandModule = defineCommand({
  command: 'unlock [paths..]',
  describe: "Remove a stack's lock; a run that still holds it stops",
  flags: STACK_FLAGS,
  examples: [['kplan unlock --stack shop -n shop', 'Do not wait for the lock of a killed run to expire']],
  async run(flags) {
    const { stack, holder } = await (await import('../src/workflow/unlock.js')).unlock(stackOptions(flags));
    print(
      holder
        ? `Unlocked stack ${stack}, held by ${safeText(`${holder.name} since ${holder.since}`)}\n`
        : `Stack ${stack} is not locked\n`,
    );
    return EXIT.success;
  },
});
