// Tags and keys, as kubectl reads them.

import { invalidYaml } from './fault.js';
import { INT64, integerOf, narrowFloat, plainValue, type Scalar } from './yaml-scalar.js';

export const CORE_TAG = 'tag:yaml.org,2002:';

/** The value of a scalar with a tag. Any tag that is not listed here makes a string. */
export function taggedValue(text: string, tag: string, at: number): Scalar {
  const type = tag.startsWith(CORE_TAG) ? tag.slice(CORE_TAG.length) : '';
  const value = plainValue(text);
  const checked = (fits: boolean, result: Scalar): Scalar => {
    if (fits) return result;
    throw invalidYaml(`the value does not fit its !!${type} tag`, at);
  };
  switch (type) {
    case 'null':
      return checked(value === null, null);
    case 'bool':
      return checked(typeof value === 'boolean', value);
    case 'int':
      return checked(integerOf(text) !== undefined, value);
    case 'float':
      return checked(typeof value === 'number' || typeof value === 'bigint', narrowFloat(Number(value)));
    case 'timestamp':
      return checked(/^\d{4}-\d\d?-\d\d?(?:$|[Tt ])/.test(text), text);
    case 'binary':
      return checked(isBase64(text), textOfBytes(Buffer.from(text, 'base64')));
    default:
      return text;
  }
}

/** JSON has only strings for keys, so `on:` becomes `"true"` and `0x10:` becomes `"16"`. */
export function keyOf(value: Scalar, text: string, at: number): string {
  if (typeof value === 'string') return value;
  if (value === null) throw invalidYaml('a key is empty or null', at, 'put the key in quotes');
  if (typeof value === 'boolean') return String(value);
  const integer = integerOf(text);
  if (integer === undefined) return floatKey(Number(value), text.startsWith('-'));
  if (integer >= INT64) throw invalidYaml('a key is too large a number', at, 'put the key in quotes');
  return String(integer);
}

/** Padded standard base64, in which line breaks do not count. */
export function isBase64(text: string): boolean {
  const packed = text.replace(/[\r\n]/g, '');
  return packed.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(packed);
}

/** The shortest spelling of the nearest 32-bit float, in the style of Go's `%g`. */
function floatKey(value: number, negative: boolean): string {
  const single = Math.fround(Math.abs(value));
  if (Number.isNaN(single)) return '.nan';
  const sign = negative ? '-' : '';
  if (!Number.isFinite(single)) return `${sign}.inf`;
  let places = 0;
  while (Math.fround(Number(single.toExponential(places))) !== single) places++;
  const shortest = single.toExponential(places);
  const exponent = Number(shortest.split('e')[1]);
  return sign + (exponent < -4 || exponent >= 6 ? shortest.replace(/(?<=e[-+])\d$/, '0$&') : Number(shortest));
}

/** Go replaces each byte of a broken UTF-8 sequence, where Node replaces the sequence as a whole. */
function textOfBytes(bytes: Buffer): string {
  return bytes.toString('latin1').replace(/[\xc2-\xf4][\x80-\xbf]{1,3}|[\x80-\xff]/g, (run) => {
    const length = run < '\xe0' ? 2 : run < '\xf0' ? 3 : 4;
    const first = Buffer.from(run.slice(0, length), 'latin1').toString();
    return first.includes('\uFFFD') && !run.startsWith('\xef\xbf\xbd')
      ? '\uFFFD'.repeat(run.length)
      : first + '\uFFFD'.repeat(run.length - length);
  });
}
