import { CST, type ErrorCode, Lexer, type YAMLError } from 'yaml';
import { invalidYaml, type ParseError } from './errors.js';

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
  [/^Flow (map|sequence) .*end with/, 'a bracket is never closed'],
  [/^Missing , /, 'a comma is missing between brackets'],
  [/^Unexpected , /, 'a comma too many between brackets'],
  [/^Implicit map keys need/, 'a key has no ": " after it'],
  [/^Sequence item without|^A block sequence may not|^Unexpected block-seq-ind/, 'a list item is out of place', ALIGN],
  [/^Block scalar header|^Not a YAML token/, 'text follows "|" or ">" on the same line', QUOTE_IT],
];

export function explain(error: YAMLError, text: string): ParseError {
  const at = Math.min(error.pos[0], text.trimEnd().length);
  if (/^Missing closing .quote/.test(error.message))
    return invalidYaml('a quote is never closed', openingQuote(text, at));
  const [, ...worded] = WORDINGS.find(([wording]) => wording.test(error.message)) ?? [];
  const [cause = 'unexpected text', hint] =
    worded.length > 0 ? worded : (CAUSES[error.code] ?? [undefined, LOOK_AROUND]);
  return invalidYaml(cause, at, hint);
}

/** The library reports an unclosed quote where the value ends, which may be many lines below. */
function openingQuote(text: string, end: number): number {
  let offset = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (/^["']/.test(lexeme) && offset + lexeme.length >= end) return offset;
    if (lexeme !== CST.DOCUMENT && lexeme !== CST.SCALAR && lexeme !== CST.FLOW_END) offset += lexeme.length;
  }
  return end;
}

/** Mistakes that are plain to see on a line, and that a parser would describe poorly. */
const LINE_MISTAKES: readonly (readonly [line: RegExp, cause: string, hint: string])[] = [
  [/^(?:<{7}|={7}|>{7})/, 'a merge conflict marker', 'resolve the conflict'],
  [/^```/, 'a Markdown code fence', 'remove the lines that start with backticks'],
  [/^\s*\/[/*]/, 'a comment in a style that neither YAML nor JSON has', 'remove it, or in YAML start it with "#"'],
  [/^ *\u00a0|[:-]\u00a0/, 'a no-break space where a space is needed', 'replace it with a plain space'],
  [/\{\{|\{%/, 'this looks like a template that was not rendered', 'render it, and pass the result'],
];

/** Names such a mistake if it is on the line of a syntax error, or on that where another reader stopped. */
export function refine(error: ParseError, text: string, stoppedAt = error.at): ParseError {
  if (error.diagnostic.code !== 'yaml-syntax') return error;
  for (const at of [error.at, stoppedAt]) {
    const mistake = LINE_MISTAKES.find(([pattern]) => pattern.test(lineAt(text, at)));
    if (mistake) return invalidYaml(mistake[1], at, mistake[2]);
  }
  return error;
}

export function lineAt(text: string, at: number): string {
  return text.slice(text.lastIndexOf('\n', at - 1) + 1).split('\n', 1)[0] ?? '';
}
