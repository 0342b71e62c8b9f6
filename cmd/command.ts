import type { CommandModule, InferredOptionTypes, Options } from 'yargs';

interface Definition<Group extends Record<string, Options>> {
  /** As yargs spells it: `plan [paths..]`. */
  readonly command: string;
  /** False hides the command. */
  readonly describe: string | false;
  readonly flags: Group;
  /** Positionals before the paths, with their descriptions. */
  readonly positionals?: Readonly<Record<string, string>>;
  readonly examples?: readonly [command: string, meaning: string][];
  /** Resolves to the exit code, or to nothing for success. It imports the heavy modules, so that `--help` stays quick. */
  readonly run: (
    flags: InferredOptionTypes<Group> & Readonly<Record<string, unknown>> & { readonly paths?: readonly string[] },
  ) => Promise<number> | Promise<void>;
}

const PATHS = { type: 'string', array: true, describe: 'Files, folders, or - for standard input' } as const;

export function defineCommand<const Group extends Record<string, Options>>(
  definition: Definition<Group>,
): CommandModule {
  const { command, describe, flags, positionals = {}, examples = [], run } = definition;
  return {
    command,
    describe,
    builder: (yargs) => {
      for (const [name, meaning] of Object.entries(positionals))
        yargs.positional(name, { type: 'string', describe: meaning });
      if (command.includes('[paths..]')) yargs.positional('paths', PATHS);
      return yargs.options(flags).example(examples);
    },
    handler: async (parsed) => {
      process.exitCode = (await run(parsed as never)) ?? 0;
    },
  };
}
