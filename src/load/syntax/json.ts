import type { Json } from '../../base/json.js';
import type { Builder, Mapping } from './builder.js';
import { UnsupportedSyntax } from './errors.js';
import { narrowFloat, narrowInteger } from './scalars.js';

const LITERAL = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y;
const LONG_INTEGER = /^-?\d{16,19}$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in strings
const NEEDS_DECODING = /[\\\x00-\x1f]/;
const LONE_SURROGATE = /\p{Surrogate}/gu;

/**
 * Reads the JSON value at the start of `text`, and throws `UnsupportedSyntax` if there is none. Unlike `JSON.parse`, it gives
 * places, repeated keys and 64-bit integers, keeps to the limits, and lets another value follow.
 */
export function readJson(text: string, builder: Builder): { value: Json; end: number } {
  let at = 0;

  const peek = (): string | undefined => {
    for (let code = text.charCodeAt(at); code === 32 || code === 10 || code === 9; ) code = text.charCodeAt(++at);
    return text[at];
  };

  const takes = (token: string): boolean => {
    if (peek() !== token) return false;
    at++;
    return true;
  };

  const readString = (): string => {
    const start = at;
    const end = text[start] === '"' ? closingQuote(text, start) : -1;
    if (end < 0) throw new UnsupportedSyntax(start);
    at = end + 1;
    const body = text.slice(start + 1, end);
    if (!NEEDS_DECODING.test(body)) return body;
    builder.expect(body.length / 6);
    try {
      return (JSON.parse(text.slice(start, at)) as string).replace(LONE_SURROGATE, '\uFFFD');
    } catch {
      throw new UnsupportedSyntax(start);
    }
  };

  const readLiteral = (): Json => {
    LITERAL.lastIndex = at;
    const spelling = LITERAL.exec(text)?.[0];
    if (spelling === undefined) throw new UnsupportedSyntax(at);
    const value = JSON.parse(spelling) as null | boolean | number;
    if (typeof value === 'number' && !Number.isFinite(value)) throw new UnsupportedSyntax(at);
    at += spelling.length;
    if (typeof value !== 'number') return value;
    return LONG_INTEGER.test(spelling) ? narrowInteger(BigInt(spelling)) : narrowFloat(value);
  };

  const readArray = (): Json[] => {
    const items: Json[] = [];
    if (takes(']')) return items;
    do {
      peek();
      builder.enter(items.length, at);
      items.push(readValue());
      builder.leave();
    } while (takes(','));
    if (!takes(']')) throw new UnsupportedSyntax(at);
    return items;
  };

  const readObject = (): Mapping => {
    const mapping: Mapping = {};
    if (takes('}')) return mapping;
    do {
      peek();
      const start = at;
      const key = readString();
      if (!takes(':')) throw new UnsupportedSyntax(at);
      builder.enter(key, start);
      const value = readValue();
      builder.leave();
      builder.set(mapping, key, value, start);
    } while (takes(','));
    if (!takes('}')) throw new UnsupportedSyntax(at);
    return mapping;
  };

  const readValue = (): Json => {
    if (peek() === '"') return builder.text(readString());
    if (takes('{')) return readObject();
    return takes('[') ? readArray() : readLiteral();
  };

  peek();
  builder.root.at = at;
  const value = readValue();
  peek();
  return { value, end: at };
}

/** The offset of the quote that closes the one at `start`, or -1. */
function closingQuote(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text[before] === '\\') before--;
    if ((end - before) % 2 === 1) return end;
  }
  return -1;
}
