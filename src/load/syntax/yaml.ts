import type { Json } from '../../base/json.js';
import type { Builder } from './builder.js';
import { invalidYaml, ParseError, UnsupportedSyntax } from './errors.js';
import { pastLimit } from './limits.js';
import { refine } from './yaml-errors.js';
import { readFast } from './yaml-fast.js';
import { readByReference } from './yaml-reference.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: YAML forbids them
const SPECIAL_CHARACTER = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: YAML forbids them
const FORBIDDEN_CHARACTER = /[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]/;
/** To kubectl U+2028 and U+2029 end a line. They mean the same to everyone only between words. */
const UNCLEAR_BREAK = /\s[\u2028\u2029]|[\u2028\u2029]\s|^[^#\n]*#.*[\u2028\u2029]/m;
const END_MARKER = /(?:^|\n)\.\.\.(?=[ \t\n])/;
const CONTENT = /^(?!\.\.\.\s*$)[ \t]*[^ \t\n#]/m;

/** Each library holds a whole document in memory: js-yaml about 100 bytes a node, and `yaml` about a kilobyte. */
const MOST_NODES = { fast: 8_000_000, reference: 400_000 };

/** Reads the text between two `---` lines. `newBuilder` is called again when the fast reader gives up. */
export function readYaml(source: string, newBuilder: () => Builder): { value: Json; builder: Builder } {
  const text = prepare(source);
  if (hasMoreNodes(text, MOST_NODES.fast)) throw new ParseError(pastLimit('documentSize'), 0);
  let stoppedAt: number;
  try {
    const builder = newBuilder();
    return { value: readFast(text, builder), builder };
  } catch (error) {
    if (!(error instanceof UnsupportedSyntax)) throw error;
    stoppedAt = error.at;
  }
  if (hasMoreNodes(text, MOST_NODES.reference)) {
    const hint = 'correct this line, or split the document with "---" for a closer diagnosis';
    throw invalidYaml('a mistake or rare syntax in a very large document', stoppedAt, hint);
  }
  try {
    const builder = newBuilder();
    return { value: readByReference(text, builder), builder };
  } catch (error) {
    throw error instanceof ParseError ? refine(error, text, stoppedAt) : error;
  }
}

/** Settles what both readers take for granted: the characters, and where the document ends. No offset moves. */
function prepare(source: string): string {
  let text = source.endsWith('\n') ? source : `${source}\n`;
  if (SPECIAL_CHARACTER.test(text)) {
    text = text.replaceAll('\x85', '\n');
    const control = text.search(FORBIDDEN_CHARACTER);
    if (control >= 0) {
      const hint = 'save the file as UTF-8; in a value, use an escape in double quotes';
      throw invalidYaml('a control character', control, hint);
    }
    const unclear = UNCLEAR_BREAK.exec(text);
    if (unclear) {
      const hint = 'remove it, or write it as \\u2028 or \\u2029 in double quotes';
      throw invalidYaml('a Unicode line or paragraph separator', unclear.index + unclear[0].length - 1, hint);
    }
  }
  const marker = text.startsWith('...') || text.includes('\n...') ? END_MARKER.exec(text) : null;
  if (!marker) return text;
  const end = marker.index + marker[0].length;
  const dropped = text.slice(end).search(CONTENT);
  if (dropped < 0) return text.slice(0, end - 3) || '\n';
  throw invalidYaml('text after "...", which kubectl would drop', end + dropped, 'start the next document with "---"');
}

/** Estimated by the punctuation and line ends that start a node. */
function hasMoreNodes(text: string, most: number): boolean {
  if (text.length <= most) return false;
  const starts = /[\n,[{]|[-?:] /g;
  for (let count = 0; starts.test(text); count++) if (count > most) return true;
  return false;
}
