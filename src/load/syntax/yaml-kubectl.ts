// Where kubectl's YAML syntax departs from the specification, which both libraries follow.
import { CST, Lexer, type Parser, type Scalar, type YAMLError } from 'yaml';
import { invalidYaml } from './errors.js';

/**
 * The lexemes of `text` for `parser`, which must take each before the next is asked for. kubectl lets quotes and
 * brackets continue at any indentation. A new lexer demands none, so one is started wherever such a value opens.
 */
export function* kubectlLexemes(text: string, parser: Parser): Generator<string> {
  const inFlow = (): boolean => parser.stack.some(({ type }) => type === 'flow-collection');
  for (let start = -1; start < parser.offset && parser.offset < text.length; ) {
    start = parser.offset;
    let previous = '';
    let tookColon = false;
    for (const lexeme of new Lexer().lex(text.slice(start))) {
      const isText = previous === CST.SCALAR;
      previous = lexeme;
      // The parser is already in a document, or already has the colon, after which the lexer sees an empty value.
      if ((lexeme === CST.DOCUMENT && start > 0) || (tookColon && !/^[,\]}]$/.test(lexeme))) continue;
      const end = parser.offset + lexeme.length;
      const opens = !isText && (lexeme === '[' || lexeme === '{' || (/^["']/.test(lexeme) && text[end] === '\n'));
      if (opens && parser.offset > start && !inFlow()) break;
      // To kubectl, the colon in `[host:, port]` is part of the word.
      tookColon = isText && /^:[,\]}]/.test(text.slice(end, end + 2)) && inFlow();
      yield tookColon ? `${lexeme}:` : lexeme;
    }
  }
}

/** Between brackets, kubectl takes `?` and a colon at either end of a word otherwise than the libraries do. */
export function isAmbiguousInFlow(spelling: string, text: string, end: number): boolean {
  return /^:|\?/.test(spelling) || (text[end] === ':' && /[,[\]{}]/.test(text.charAt(end + 1)));
}

/** kubectl knows the escape `\'`, and needs no space between a comma, quote or bracket and a comment. */
export function kubectlAccepts({ code, message, pos: [at] }: YAMLError, text: string): boolean {
  return code === 'BAD_DQ_ESCAPE' ? text.startsWith("\\'", at) : message.startsWith('Comments must be separated');
}

/** The text of a scalar, with its quotes and escapes undone. */
export function kubectlSpelling(node: Scalar.Parsed, text: string, inFlow: boolean): string {
  const [start, end] = node.range;
  if (node.tag && start === end && /[,[\]{}]/.test(text.charAt(end)) && text.charCodeAt(end - 1) > 32) {
    throw invalidYaml('a tag runs into a comma or a bracket', start, 'quote a value that starts with "!"');
  }
  if (inFlow && node.type === 'PLAIN' && isAmbiguousInFlow(node.source, text, end)) throw ambiguousInFlow(start);
  if (node.type !== 'QUOTE_DOUBLE') return node.source;
  // Besides `\'`, the package gets a blank line after an escaped line break wrong: it folds it away.
  const source = text.slice(start, end).replace(/\\(?:\n((?:[ \t]*\n)+)|.)/gs, (written, blankLines?: string) => {
    if (blankLines) return `${blankLines.replace(/[ \t]*\n/g, '\\n')}\\\n`;
    return written === "\\'" ? "'" : written;
  });
  return CST.resolveAsScalar({ type: 'double-quoted-scalar', offset: start, indent: 0, source }).value;
}

export function ambiguousInFlow(at: number): Error {
  const hint = 'put the value in quotes, or a space after the colon of a key';
  return invalidYaml('an unquoted "?" or ":" between brackets', at, hint);
}
