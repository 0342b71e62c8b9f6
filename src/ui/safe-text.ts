import { stringifyJson } from '../base/json.js';

/** Controls, invisible format characters (bidi among them), line separators and halves of surrogate pairs. */
const HIDDEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
const COLOUR_CODE = /\u001b\[[\d;]*m/g;
/**
 * One character of each marker by which a CI runner takes output for a command: `##[`, `##vso[` and `##teamcity[` anywhere,
 * and `::name` at the start of a line, where any word may end up. .NET's search for them skips some invisible marks.
 * GitLab's markers need control characters, and Buildkite's the first column, where no view puts text from outside.
 */
const CI_MARKER = /#(?<=#\p{DI}*#)(?=[\w\p{DI}]*\[)|:(?=\p{DI}*:[a-z])(?<=(?:^|\s)\p{DI}*:)/giu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\t': '\\t', '\n': '\\n', '\r': '\\r' };

function unicodeEscape(character: string): string {
  const units = character.split('');
  return units.map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`).join('');
}

/** Escapes as JSON would, so JSON keeps its value. */
export function withoutCiCommands(text: string): string {
  return text.replace(CI_MARKER, unicodeEscape);
}

/** Spells out every hidden character as JSON would, so that a change to one can be seen. */
export function visibleText(text: string): string {
  return withoutCiCommands(text.replace(HIDDEN, (character) => SHORT_ESCAPES[character] ?? unicodeEscape(character)));
}

/** Untrusted text as "safe text": one line with nothing that a terminal or a CI runner would act on. */
export function safeText(text: string): string {
  return visibleText(text.replace(/[\t\r\n]+/g, ' '));
}

/** Untrusted text as lines of safe text. Logs are often coloured, so colour codes are dropped. */
export function safeLines(text: string): string[] {
  const lines = text.replace(COLOUR_CODE, '').split(/\r\n|[\r\n]/);
  if (lines.at(-1) === '') lines.pop();
  return lines.map((line) => visibleText(line.replaceAll('\t', '    ')));
}

/** JSON that parses to the same value and is safe to print: plain JSON lets C1 and bidi characters through. */
export function safeJson(value: unknown, indent?: number): string {
  const json = stringifyJson(value, indent);
  return withoutCiCommands(json.replace(HIDDEN, (found) => (found === '\n' ? found : unicodeEscape(found))));
}
