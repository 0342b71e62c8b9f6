import { stringifyJson } from '../base/json.js';

/** Controls, invisible format characters (bidi among them), line separators and halves of surrogate pairs. */
const HIDDEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
const COLOUR_CODE = /\u001b\[[\d;]*m/g;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\t': '\\t', '\n': '\\n', '\r': '\\r' };

function unicodeEscape(character: string): string {
  const units = character.split('');
  return units.map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`).join('');
}

/** Spells out every hidden character as JSON would, so that a change to one can be seen. */
export function visibleText(text: string): string {
  return text.replace(HIDDEN, (character) => SHORT_ESCAPES[character] ?? unicodeEscape(character));
}

/** Untrusted text as "safe text": one line with nothing that a terminal would act on. Line breaks and tabs become a space. */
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
  return stringifyJson(value, indent).replace(HIDDEN, (found) => (found === '\n' ? found : unicodeEscape(found)));
}
