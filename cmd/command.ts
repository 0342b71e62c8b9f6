import type { Argv, CommandModule, InferredOptionTypes, Options } from 'yargs';
import { PATHS } from './flags.js';

interface Definition<Group extends Record<string, Options>> {
  /** As yargs spells it: `plan [paths..]`. */
  readonly command: string;
  readonly describe: string;
  readonly flags: Group;
  /** Positionals before the paths, with their descriptions. */
  readonly positionals?: Readonly<Record<string, string>>;
  readonly examples: readonly (readonly [command: string, meaning: string])[];
  /** Resolves to the exit code. Heavy modules are imported inside it, so that `--help` stays quick. */
  readonly run: (
    flags: InferredOptionTypes<Group> & Readonly<Record<string, unknown>> & { readonly paths?: readonly string[] },
  ) => Promise<number>;
}

export function defineCommand<const Group extends Record<string, Options>>(
  definition: Definition<Group>,
): CommandModule {
  const { command, describe, flags, positionals = {}, examples, run } = definition;
  return {
    command,
    describe,
    builder: (yargs: Argv) => {
      for (const [name, meaning] of Object.entries(positionals))
        yargs.positional(name, { type: 'string', describe: meaning });
      if (command.includes('[paths..]')) yargs.positional('paths', PATHS);
      return yargs.options(flags).example(examples.map(([line, meaning]) => [line, meaning] as const));
    },
    handler: async (parsed) => {
      process.exitCode = await run(parsed as never);
    },
  };
}
