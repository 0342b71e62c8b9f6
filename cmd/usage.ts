import { existsSync } from 'node:fs';
import { nearest } from '../src/base/nearest.js';
import { failure } from '../src/model/diagnostic.js';
import { NOT_A_SWITCH } from './flags.js';

/** Commands and flags of other tools, and the hint for each. */
const FOREIGN_WORDS: Readonly<Record<string, string>> = {
  diff: '`kplan plan` shows what would change',
  delete: 'an apply deletes what you take out of the input; `kplan destroy` deletes a whole stack or project',
  uninstall: '`kplan destroy --stack NAME` deletes a stack; `kplan forget --stack NAME` leaves its objects running',
  install: '`kplan apply` installs and upgrades',
  'dry-run': '`kplan plan` shows what would change, and writes nothing',
  recursive: 'folders are always read recursively',
  R: 'folders are always read recursively',
  'server-side': 'every apply is server-side',
  yes: 'this command asks no question',
  y: 'this command asks no question',
};

const TAKES_FILE = /^(-f|--filename|--out|--plan|--var-file)$/;

/** Rewrites the spellings that yargs would misread. */
export function prepareArguments(args: readonly string[]): string[] {
  // To a shell that asks for completions, `--` is the start of a flag.
  if (args[0] === '--get-yargs-completions') return [...args];
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const flags = args.slice(0, end).flatMap((arg, index) => {
    // yargs drops a lone `-`, as a positional and as a value.
    if (arg === '-') return TAKES_FILE.test(args[index - 1] ?? '') ? [] : '--filename=-';
    if (TAKES_FILE.test(arg) && args[index + 1] === '-') return `${arg === '-f' ? '--filename' : arg}=-`;
    // Its ids are optional, so a path after it must not be taken for one.
    if (arg === '--allow-data-loss') return isPathOrFlag(args[index + 1]) ? `${arg}=true` : arg;
    // kubectl's `-v=6`, which yargs would read as false.
    if (/^--?v=?\d+$/.test(arg)) return '--verbose';
    // Terraform's single dash, and kubectl's `-ojson`.
    if (/^-(auto-approve|out|target|destroy|detailed-exitcode|var|var-file|lock-timeout)(=|$)/.test(arg))
      return `-${arg}`;
    return arg.replace(/^-([nofk])([^=].*)$/, '-$1=$2');
  });
  return [...flags, ...args.slice(end + 1).map((path) => `--filename=${path}`)];
}

function isPathOrFlag(word: string | undefined): boolean {
  return word === undefined || word.startsWith('-') || existsSync(word);
}

/** yargs's error in our words, with the nearest real flag or command. */
export function usageError(
  message: string,
  args: readonly string[],
  known: { flags: readonly string[]; commands: readonly string[] },
): Error {
  const command = known.commands.find((name) => name === args[0]);
  const help = `see \`kplan ${command ? `${command} ` : ''}--help\``;
  const unknownCommand = !command && !args[0]?.startsWith('-') ? args[0] : undefined;
  const unknown = unknownCommand ?? /^Unknown (?:argument|command)s?: ([^,]+)/.exec(message)?.[1];
  const negated = message === NOT_A_SWITCH ? args.find((arg) => arg.startsWith('--no-')) : undefined;
  if (!unknown) return failure('usage', `${negated ? `${negated}: ` : ''}${reworded(message)}`, { hint: help });
  const advice = Object.hasOwn(FOREIGN_WORDS, unknown) ? FOREIGN_WORDS[unknown] : undefined;
  const spelling = new RegExp(`^--?(no-)?${unknown.replace(/\W/g, '.')}(=|$)`);
  const typed = args.find((arg) => spelling.test(arg))?.split('=')[0];
  if (!typed) {
    const guess = command ? undefined : nearest(unknown, known.commands);
    return failure('usage', `unknown ${command ? 'argument' : 'command'} ${unknown}`, {
      hint: advice ?? (guess ? `did you mean \`kplan ${guess}\`?` : help),
    });
  }
  const longFlags = known.flags.filter(({ length }) => length > 2);
  const guess = unknown.length > 2 && nearest(unknown, longFlags);
  return failure('usage', `unknown flag ${typed}`, { hint: advice ?? (guess ? `did you mean --${guess}?` : help) });
}

function reworded(message: string): string {
  const flag = (name: string): string => `${name.length > 1 ? '--' : '-'}${name}`;
  return message
    .replace(/\s*\n\s*/g, ' ')
    .replace(/^Not enough arguments following: (\S+)/, (_, name: string) => `${flag(name)} needs a value`)
    .replace(/^Not enough non-option arguments.*/, 'an argument is missing')
    .replace(
      /^Invalid values: Argument: (\S+), Given: "?(.*?)"?, Choices: (.*)/,
      (_, name: string, given: string, choices: string) =>
        `${flag(name)} ${given} is not one of ${choices.replaceAll('"', '')}`,
    );
}
