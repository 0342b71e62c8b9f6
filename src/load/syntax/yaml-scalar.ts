// What a scalar means to kubectl and Helm, whose YAML is neither 1.1 nor 1.2: Go's number syntax, 1.1's booleans,
// no sexagesimals and no dates, all squeezed through JSON.

export type Scalar = null | boolean | number | bigint | string;

const WORDS: ReadonlyMap<string, Scalar> = new Map(
  (
    [
      [true, 'y Y yes Yes YES true True TRUE on On ON'],
      [false, 'n N no No NO false False FALSE off Off OFF'],
      [null, '~ null Null NULL '],
      [Number.NaN, '.nan .NaN .NAN'],
      [Number.POSITIVE_INFINITY, '.inf .Inf .INF +.inf +.Inf +.INF'],
      [Number.NEGATIVE_INFINITY, '-.inf -.Inf -.INF'],
    ] as const
  ).flatMap(([value, words]) => words.split(' ').map((word): [string, Scalar] => [word, value])),
);

const SMALL_DECIMAL = /^(?:0|[1-9]\d{0,14})$/;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|0|[1-9]\d*)$/;
const SIGN_AFTER_PREFIX = /^0b([-+])([01]+)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const STRAY_UNDERSCORE = /(?<!\d)_|_(?!\d)/;
export const INT64 = 2n ** 63n;

/** The value of an unquoted scalar with no tag. Infinity and NaN are for the caller to refuse. */
export function plainValue(text: string): Scalar {
  if (text.length <= 5) {
    const word = WORDS.get(text);
    if (word !== undefined) return word;
  }
  if (text.charCodeAt(0) > 57) return text;
  if (SMALL_DECIMAL.test(text)) return Number(text);
  const integer = integerOf(text);
  if (integer !== undefined) return narrowInteger(integer);
  const float = floatOf(text);
  return float === undefined ? text : narrowFloat(float);
}

/** An integer past 64 bits is a float to Kubernetes. */
export function narrowInteger(integer: bigint): number | bigint {
  const number = Number(integer);
  return Number.isSafeInteger(number) || integer >= INT64 || integer < -INT64 ? number : integer;
}

/** A whole float is written without a point, so it reaches the server as an integer. */
export function narrowFloat(float: number): number | bigint {
  if (float === 0) return 0;
  const isLong = Number.isInteger(float) && !Number.isSafeInteger(float) && Math.abs(float) < 1e19;
  return isLong ? narrowInteger(BigInt(String(float))) : float;
}

export function integerOf(text: string): bigint | undefined {
  if (!/^[-+\d]/.test(text)) return undefined;
  const bare = text.replaceAll('_', '').replace(SIGN_AFTER_PREFIX, '$10b$2');
  const [, sign, digits] = INTEGER.exec(bare) ?? [];
  if (digits === undefined || digits.replace(/^0[box]?0*/i, '').length > 64) return undefined;
  const size = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  const bound = sign === '-' ? INT64 + 1n : sign === '+' ? INT64 : 2n * INT64;
  if (size >= bound) return undefined;
  return sign === '-' ? -size : size;
}

function floatOf(text: string): number | undefined {
  if (text.startsWith('.') && STRAY_UNDERSCORE.test(text)) return undefined;
  const bare = text.replaceAll('_', '');
  return FLOAT.test(bare) && Number.isFinite(Number(bare)) ? Number(bare) : undefined;
}
