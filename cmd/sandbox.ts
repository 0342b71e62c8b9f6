import { resolve } from 'node:path';
import type { CommandModule } from 'yargs';
import type { System } from '../src/sandbox/layout.js';
import { defineCommand } from './command.js';
import { complain, print } from './terminal.js';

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

async function dirOf({ dir }: { readonly dir?: string }): Promise<string> {
  const { defaultDir } = await import('../src/sandbox/layout.js');
  return resolve(dir || defaultDir(process.env));
}

function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

const upCommand = defineCommand({
  command: 'up',
  describe: 'Start the sandbox, and print the line that points KUBECONFIG at it',
  flags: {
    dir: DIR,
    'kubernetes-version': { type: 'string', requiresArg: true, describe: 'Such as 1.34 or 1.34.3' },
    output: { alias: 'o', choices: ['text', 'json'], default: 'text' as string, describe: 'Format' },
  },
  examples: [['eval "$(kplan sandbox up)"', 'Start it and use it in this shell']],
  async run(flags) {
    const { up } = await import('../src/sandbox/lifecycle.js');
    const dir = await dirOf(flags);
    const supervisor = [process.execPath, process.argv[1] as string, 'sandbox', 'supervise', '--dir', dir] as const;
    const sandbox = await up({ dir, version: flags['kubernetes-version'], supervisor }, system);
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
});

const downCommand = defineCommand({
  command: 'down',
  describe: 'Stop the sandbox and throw away everything in it',
  flags: { dir: DIR },
  async run(flags) {
    const { down } = await import('../src/sandbox/lifecycle.js');
    const dir = await dirOf(flags);
    system.report((await down(dir, system)) ? `Removed the sandbox in ${dir}` : `There is no sandbox in ${dir}`);
  },
});

/** The detached process that `up` leaves behind. */
const superviseCommand = defineCommand({
  command: 'supervise',
  describe: false,
  flags: { dir: { ...DIR, demandOption: true } },
  async run({ dir }) {
    const stop = new AbortController();
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => stop.abort());
    const { supervise } = await import('../src/sandbox/supervisor.js');
    await supervise(dir, system, stop.signal);
    process.exit(0);
  },
});

export const sandboxCommand: CommandModule = {
  command: 'sandbox',
  describe: 'Start or stop a throwaway local cluster, in which no container really runs',
  builder: (yargs) =>
    yargs
      .command([upCommand, downCommand, superviseCommand])
      .demandCommand(1, 'say `kplan sandbox up` or `kplan sandbox down`'),
  handler: () => {},
};
