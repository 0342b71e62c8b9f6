import { resolve } from 'node:path';
import type { CommandModule } from 'yargs';
import type { System } from '../src/sandbox/system.js';
import { complain, print } from './terminal.js';

interface DirFlag {
  readonly dir: string | undefined;
}

interface UpFlags extends DirFlag {
  readonly 'kubernetes-version': string | undefined;
  readonly output: 'text' | 'json';
}

const DIR = {
  type: 'string',
  requiresArg: true,
  describe: "The sandbox's folder; give each sandbox its own",
  defaultDescription: '~/.local/state/kplan/sandbox',
} as const;

const system: System = {
  env: process.env,
  kill: (pid, signal) => process.kill(pid, signal),
  report: (line) => complain(`${line}\n`),
};

async function dirOf({ dir }: DirFlag): Promise<string> {
  const { defaultDir } = await import('../src/sandbox/layout.js');
  return resolve(dir || defaultDir(process.env));
}

function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

const upCommand: CommandModule<object, UpFlags> = {
  command: 'up',
  describe: 'Start the sandbox, and print the line that points KUBECONFIG at it',
  builder: (yargs) =>
    yargs
      .option('dir', DIR)
      .option('kubernetes-version', { type: 'string', requiresArg: true, describe: 'Such as 1.34 or 1.34.3' })
      .option('output', {
        alias: 'o',
        choices: ['text', 'json'] as const,
        default: 'text' as const,
        describe: 'Format',
      })
      .example('eval "$(kplan sandbox up)"', 'Start it and use it in this shell'),
  handler: async (flags) => {
    const { up } = await import('../src/sandbox/lifecycle.js');
    const dir = await dirOf(flags);
    const supervisor = [process.execPath, process.argv[1] as string, 'sandbox', 'supervise', '--dir', dir] as const;
    const sandbox = await up({ dir, version: flags.kubernetesVersion, supervisor }, system);
    system.report(`Kubernetes ${sandbox.version} is up at ${sandbox.server}`);
    system.report('No container really runs here: a simulated node only reports pods as started.');
    if (sandbox.kubectl) system.report(`Its kubectl is ${sandbox.kubectl}`);
    system.report(`Stop it with: kplan sandbox down${flags.dir ? ` --dir ${shellQuote(dir)}` : ''}`);
    print(
      flags.output === 'json'
        ? `${JSON.stringify({ formatVersion: 1, ...sandbox }, null, 2)}\n`
        : `export KUBECONFIG=${shellQuote(sandbox.kubeconfig)}\n`,
    );
  },
};

const downCommand: CommandModule<object, DirFlag> = {
  command: 'down',
  describe: 'Stop the sandbox and throw away everything in it',
  builder: (yargs) => yargs.option('dir', DIR),
  handler: async (flags) => {
    const { down } = await import('../src/sandbox/lifecycle.js');
    const dir = await dirOf(flags);
    system.report((await down(dir, system)) ? `Removed the sandbox in ${dir}` : `There is no sandbox in ${dir}`);
  },
};

/** The detached process that `up` leaves behind. */
const superviseCommand: CommandModule<object, { readonly dir: string }> = {
  command: 'supervise',
  describe: false,
  builder: (yargs) => yargs.option('dir', { ...DIR, demandOption: true }),
  handler: async ({ dir }) => {
    const stop = new AbortController();
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => stop.abort());
    const { supervise } = await import('../src/sandbox/supervisor.js');
    await supervise(dir, system, stop.signal);
    process.exit(0);
  },
};

export const sandboxCommand: CommandModule = {
  command: 'sandbox',
  describe: 'Start or stop a throwaway local cluster, in which no container really runs',
  builder: (yargs) =>
    yargs
      .command(upCommand)
      .command(downCommand)
      .command(superviseCommand)
      .demandCommand(1, 'say `kplan sandbox up` or `kplan sandbox down`'),
  handler: () => {},
};
