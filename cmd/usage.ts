import { existsSync } from 'node:fs';
import { failure } from '../src/model/diagnostic.js';
import { nearest } from '../src/model/nearest.js';

/** yargs drops a lone `-` among positionals, and would take the path after `--allow-data-loss` for its value. */
export function prepareArguments(args: readonly string[]): string[] {
  return args.map((arg, index) => {
    if (arg === '-') return /^(-f|--filename)$/.test(args[index - 1] ?? '') ? arg : '--filename=-';
    return arg === '--allow-data-loss' && !looksLikeId(args[index + 1]) ? `${arg}=true` : arg;
  });
}

/** `Namespace/shop` and `pvc/data` are ids, unless there is such a path. */
function looksLikeId(word: string | undefined): boolean {
  return word !== undefined && /^[A-Za-z][\w.-]*\/[^/]/.test(word) && !existsSync(word);
}

/** yargs's complaint in our words, with the nearest real flag or command. */
export function usageError(
  message: string,
  args: readonly string[],
  known: { flags: readonly string[]; commands: readonly string[] },
): Error {
  const command = known.commands.find((name) => name === args[0]);
  const help = `see \`kplan ${command ? `${command} ` : ''}--help\``;
  const unknown = /^Unknown (?:argument|command)s?: ([^,]+)/.exec(message)?.[1];
  if (!unknown) return failure('usage', message.replace(/\s*\n\s*/g, ' '), { hint: help });
  const typed = args
    .find((arg) => new RegExp(`^--?(no-)?${unknown.replace(/\W/g, '.')}(=|$)`).test(arg))
    ?.split('=')[0];
  if (!typed) {
    const guess = command ? undefined : nearest(unknown, known.commands);
    return failure('usage', `unknown ${command ? 'argument' : 'command'} ${unknown}`, {
      hint: guess ? `did you mean \`kplan ${guess}\`?` : help,
    });
  }
  const guess = nearest(
    unknown,
    known.flags.filter(({ length }) => length > 1),
  );
  return failure('usage', `unknown flag ${typed}`, {
    hint: guess && unknown.length > 1 ? `did you mean --${guess}?` : help,
  });
}
