import type { ErrorCode, YAMLError } from 'yaml';
import { Fault, invalidYaml } from './fault.js';

const QUOTE_IT = 'put the value in quotes';
const ALIGN = 'line it up with the keys or dashes that it belongs among';
const LOOK_AROUND = 'check the indentation and the quotes on this line and the one above';
const STRAY_COLON = ['a key where none can start', 'check the indentation, and quote a value that holds ": "'] as const;

/** The library's own messages quote the source, so each is replaced by a cause and a hint. */
const CAUSES: Readonly<Partial<Record<ErrorCode, readonly [cause: string, hint?: string]>>> = {
  BAD_ALIAS: ['an anchor or alias has no proper name', QUOTE_IT],
  BAD_DIRECTIVE: ['a line starts with "%"'],
  BAD_DQ_ESCAPE: ['an unknown escape in double quotes', 'double the backslash, or use single quotes'],
  BAD_INDENT: ['wrong indentation', ALIGN],
  BAD_SCALAR_START: ['a value starts with a reserved character', QUOTE_IT],
  BLOCK_AS_IMPLICIT_KEY: STRAY_COLON,
  BLOCK_IN_FLOW: ['an indented block between brackets', 'look for a missing comma or closing bracket'],
  MULTILINE_IMPLICIT_KEY: ['a key has no ": " after it, or is wrongly indented'],
  MULTIPLE_ANCHORS: ['a value has two anchors'],
  MULTIPLE_TAGS: ['a value has two tags'],
  TAB_AS_INDENT: ['a tab is used for indentation', 'indent with spaces'],
  TAG_RESOLVE_FAILED: ['a malformed tag', 'quote a value that starts with "!"'],
};

/** For codes that cover several mistakes, the library's wording tells which. */
const WORDINGS: readonly (readonly [wording: RegExp, cause: string, hint?: string])[] = [
  [/^Missing closing .quote/, 'a quote is never closed'],
  [/^Flow (map|sequence) .*end with/, 'a bracket is never closed'],
  [/^Missing , /, 'a comma is missing between brackets'],
  [/^Unexpected , /, 'a comma too many between brackets'],
  [/^Implicit map keys need/, 'a key has no ": " after it'],
  [/^Sequence item without|^A block sequence may not|^Unexpected block-seq-ind/, 'a list item is out of place', ALIGN],
  [/^Block scalar header|^Not a YAML token/, 'text follows "|" or ">" on the same line', QUOTE_IT],
];

export function explain(error: YAMLError, text: string): Fault {
  const at = Math.min(error.pos[0], text.trimEnd().length);
  const [, ...worded] = WORDINGS.find(([wording]) => wording.test(error.message)) ?? [];
  const [cause = 'unexpected text', hint] =
    worded.length > 0 ? worded : (CAUSES[error.code] ?? [undefined, LOOK_AROUND]);
  return invalidYaml(cause, at, hint);
}

/** Mistakes that are plain to see on a line, and that a parser would describe poorly. */
const SIGHTS: readonly (readonly [line: RegExp, cause: string, hint: string])[] = [
  [/^(?:<{7}|={7}|>{7})/, 'a merge conflict marker', 'resolve the conflict'],
  [/^```/, 'a Markdown code fence', 'remove the lines that start with backticks'],
  [/^\s*\/[/*]/, 'a comment in a style that neither YAML nor JSON has', 'remove it, or in YAML start it with "#"'],
  [/^ *\u00a0|[:-]\u00a0/, 'a no-break space where a space is needed', 'replace it with a plain space'],
  [/\{\{|\{%/, 'this looks like a template that was not rendered', 'render it, and pass the result'],
];

/** Improves a fault with `unusual`, where the quick reader stopped, which is often nearer to the mistake. */
export function refine(fault: Fault, text: string, unusual: number): Fault {
  for (const at of [fault.at, unusual]) {
    const line = text.slice(text.lastIndexOf('\n', at - 1) + 1, text.indexOf('\n', at));
    const sight = SIGHTS.find(([pattern]) => pattern.test(line));
    if (sight) return invalidYaml(sight[1], at, sight[2]);
  }
  const isOpenQuote = /["']/.test(text.charAt(unusual)) && fault.diagnostic.message.includes('quote is never');
  return isOpenQuote ? new Fault(fault.diagnostic, unusual) : fault;
}
