// Generators of YAML text, shared by the tests that compare the readers with each other and with kubectl.
import fc from 'fast-check';
import { stringify } from 'yaml';

const pick = (words: string) => fc.constantFrom(...words.split('|'));
const joined = (part: fc.Arbitrary<string>, minLength: number, maxLength: number, separator = '') =>
  fc.array(part, { minLength, maxLength }).map((parts) => parts.join(separator));

/** Unquoted scalars that are numbers, booleans or nulls to some YAML reader, or nearly so. */
export const plainScalar = fc.oneof(
  pick('y|Y|n|N|yes|Yes|YES|yEs|no|NO|on|On|oN|off|OFF|true|True|tRUE|false|FALSE|~|null|Null|nULL|=|nan|inf'),
  pick('2001-01-01|2001-1-1 10:00:00|2001-01-01T00:00:00.5Z|1:30|190:20:30.15|1.2.3|10.0.0.1|500m|1Gi|1e3|0644|089'),
  pick('9007199254740993|9223372036854775807|9223372036854775808|-9223372036854775808|-9223372036854775809'),
  pick('0xffffffffffffffff|0x7fffffffffffffff|0x1ffffffffffffffff|18446744073709551616|1e18|1e19|1e400|1.5e-7'),
  fc
    .tuple(pick('||-|+'), pick('|||0|0x|0X|0o|0b|0b-|.'), joined(pick('0|1|1|7|8|9|_|.|e|E|e-|f|00'), 1, 5))
    .map((parts) => parts.join('')),
);

const word = pick('a|web|x y|a:b|a#b|-x|é|😀|it\'s|say "hi"|http://h:80/p|a  b|1|no');
const breaks = (indent: number) => pick('\n|\n|\n\n| \n|\n  \n\n').map((text) => text + ' '.repeat(indent));

function quoted(indent: number) {
  const escapes = pick('\\n|\\t|\\\\|\\"|\\x41|\\xe9|\\u00e9|\\U0001F600|\\0|\\e|\\ |\\_|\\N|\\L');
  const common = [pick('a|b c| |  |\t|#|: |é|,|]'), breaks(indent)];
  return fc.oneof(
    joined(fc.oneof(...common, pick("''|\"|\\")), 0, 5).map((body) => `'${body}'`),
    joined(fc.oneof(...common, escapes, fc.constant(`\\\n${' '.repeat(indent)}a`)), 0, 5).map((body) => `"${body}"`),
  );
}

function blockScalar(indent: number) {
  const pad = ' '.repeat(indent);
  const line = pick('a|b c|  more|# text|k: v|- i|trailing  |x\ty|\ttab').map((text) => pad + text);
  return fc
    .tuple(
      fc.constantFrom('|', '>'),
      pick('||-|+'),
      pick('| # c'),
      pick('|\n'),
      fc.array(fc.oneof(line, line, pick('')), { maxLength: 4 }),
    )
    .map(
      ([style, chomping, comment, gap, lines]) =>
        `${style}${chomping}${comment}\n${gap}${[`${pad}z`, ...lines].join('\n')}`,
    );
}

const key = fc.oneof(
  pick('a|b|c|d|name|a b|a.b/c|__proto__|constructor|"q"|\'s s\'|"<<"|"1x"'),
  pick('on|No|0x10|1_7|0644|1.5|1e3|1e7|1e-5|0.1234567891|2001-01-01|-7'),
);
const tagged = pick('!!str 1|!!str no|!!int "7"|!!float 1|!!bool "yes"|!!null ""|!!binary aGk=|!!binary /+KCYQ==');

function flow(indent: number, depth: number): fc.Arbitrary<string> {
  const leaf = fc.oneof(plainScalar, word, quoted(indent), tagged, pick('*s|*m|&t 5'));
  if (depth === 0) return leaf;
  const inner = fc.oneof(leaf, flow(indent, depth - 1));
  const comma = fc.constantFrom(', ', ',', ' , ', `,\n${' '.repeat(indent)}`, `, # c\n${' '.repeat(indent)}`);
  const entry = fc.oneof(
    fc.tuple(key, inner).map((pair) => pair.join(': ')),
    pick('<<: *m|e: '),
  );
  const list = (item: fc.Arbitrary<string>) => comma.chain((separator) => joined(item, 0, 3, separator));
  return fc.oneof(
    list(inner).map((body) => `[${body}]`),
    list(entry).map((body) => `{${body}}`),
  );
}

/** What follows the colon of a key, or a dash, at column `parent`. */
function blockValue(parent: number, depth: number, isUnderKey: boolean): fc.Arbitrary<string> {
  return fc.integer({ min: parent + 1, max: parent + 3 }).chain((indent) => {
    const folded = fc.tuple(word, breaks(indent), word).map((parts) => parts.join(''));
    const inline = fc.oneof(flow(indent, 0), flow(indent, 2), folded, blockScalar(indent));
    const leaf = fc.oneof(
      { weight: 5, arbitrary: inline.map((text) => ` ${text}`) },
      fc.tuple(breaks(indent), fc.oneof(word, flow(indent, 1))).map((parts) => parts.join('')),
      pick('| # c| plain # c|   spaced  '),
    );
    if (depth === 0) return leaf;
    const below = (column: number, body: fc.Arbitrary<string>) =>
      fc.tuple(pick('||| # c| &n'), body).map(([head, text]) => `${head}\n${' '.repeat(column)}${text}`);
    return fc.oneof(
      leaf,
      below(indent, blockMapping(indent, depth - 1)),
      below(indent, blockSequence(indent, depth - 1)),
      isUnderKey
        ? below(parent, blockSequence(parent, depth - 1))
        : fc.oneof(blockMapping(parent + 2, depth - 1), blockSequence(parent + 2, depth - 1)).map((text) => ` ${text}`),
    );
  });
}

function entries(column: number, entry: fc.Arbitrary<string>) {
  return pick('\n|\n|\n\n|\n# c\n').chain((gap) => joined(entry, 1, 3, gap + ' '.repeat(column)));
}

function blockMapping(column: number, depth: number): fc.Arbitrary<string> {
  const entry = fc.tuple(key, pick(':|:|:| :'), blockValue(column, depth, true)).map((parts) => parts.join(''));
  return entries(column, fc.oneof({ weight: 8, arbitrary: entry }, pick('<<: *m|<<: [{a: 0, e: 0}, *m]')));
}

function blockSequence(column: number, depth: number): fc.Arbitrary<string> {
  return entries(
    column,
    blockValue(column, depth, false).map((text) => `-${text}`),
  );
}

/** A valid mapping in the many styles that people write. */
export const styledYaml = blockValue(0, 3, true).map((text) => `s: &s text\nm: &m {a: 1, b: [2]}\nv:${text}\n`);

/** A mapping as a program writes it. */
export const emittedYaml = fc
  .record({
    value: fc.jsonValue({ maxDepth: 3, stringUnit: pick('a|b| | |\n|:|#|-|"|\'|\\|é|1|,|[|word ') }),
    indent: fc.integer({ min: 2, max: 4 }),
    indentSeq: fc.boolean(),
    lineWidth: fc.constantFrom(0, 20),
    collectionStyle: fc.constantFrom('any', 'flow'),
    defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_LITERAL', 'BLOCK_FOLDED'),
  })
  .map(
    ({ value, ...options }) =>
      `v:\n${stringify(value, { ...options, defaultKeyType: 'QUOTE_DOUBLE', version: '1.2' }).replace(/^(?=.)/gm, '  ')}`,
  );

/** Styled YAML after a slip of the hand. It may be invalid, or mean something else. */
export const damagedYaml = fc
  .tuple(styledYaml, fc.nat(), fc.nat(2), pick('|| | |\n|\t|:|: |- |? |#|"|\'|,|[|]|{|}|&n |*s|!t |>|x'))
  .map(([text, position, removed, added]) => {
    const characters = [...text];
    const start = text.indexOf('v:') + 2;
    characters.splice(start + (position % (characters.length - start)), removed, added);
    return `${characters.join('').replace(/\n$/, '')}\n`;
  });
