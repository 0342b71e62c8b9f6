import { isObject, type Json } from '../base/json.js';
import { parseSettings } from '../load/syntax/settings.js';
import { VARIABLE_NAME } from '../load/syntax/variables.js';
import { type Diagnostic, KplanError, problem, type Source, throwIfErrors } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';
import { readText } from './read-text.js';

interface Assignment {
  readonly name: string;
  readonly value: Json | undefined;
  readonly source?: Source;
}

const IGNORED_LINE = /^\s*(?:#|$)/;
const ASSIGNMENT = /^\s*(?:export\s+)?([^\s=:"'{]+)\s*=(.*)$/;
const VALUE = /^\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|((?![\s"']).*?))(?:\s+#.*|\s*)$/;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', '"': '"', '\\': '\\' };

/**
 * The values of `--var-file` and then of `--var NAME=VALUE`; the last one of a name wins. A value may be a secret, so
 * no error quotes one.
 */
export async function readVariables(
  vars: readonly string[],
  varFiles: readonly string[],
  host: Host,
): Promise<Record<string, string>> {
  const diagnostics: Diagnostic[] = [];
  const assignments: Assignment[][] = [];
  for (const file of varFiles) {
    try {
      assignments.push(await readVariableFile(file, host));
    } catch (error) {
      if (!(error instanceof KplanError)) throw error;
      diagnostics.push(...error.diagnostics);
    }
  }
  for (const text of vars) {
    const equals = text.indexOf('=');
    if (equals >= 0) assignments.push([{ name: text.slice(0, equals), value: text.slice(equals + 1) }]);
    else diagnostics.push(problem('invalid-variable', 'a --var has no "="', { hint: 'write --var NAME=VALUE' }));
  }
  const all = assignments.flat();
  throwIfErrors([...diagnostics, ...all.flatMap(check)]);
  return Object.fromEntries(all.map(({ name, value }) => [name, String(value)]));
}

async function readVariableFile(file: string, host: Host): Promise<Assignment[]> {
  const text = await readText(file, host);
  const lines = text.split('\n');
  if (ASSIGNMENT.test(lines.find((line) => !IGNORED_LINE.test(line)) ?? '')) return readLines(lines, file);
  const { value, locate } = parseSettings(text, file, () => false);
  if (value !== null && !isObject(value)) throw new KplanError([notAssignment(locate([]))]);
  return Object.entries(value ?? {}).map(([name, stated]) => ({ name, value: stated, source: locate([name]) }));
}

/**
 * Not `util.parseEnv`, which would change values without a word: it cuts `a#b` at the `#` and `"a\"b"` at the escaped
 * quote, and drops a line whose quote is never closed.
 */
function readLines(lines: readonly string[], file: string): Assignment[] {
  const diagnostics: Diagnostic[] = [];
  const assignments = lines.flatMap((line, index) => {
    if (IGNORED_LINE.test(line)) return [];
    const source = { file, line: index + 1 };
    const [, name, rest = ''] = ASSIGNMENT.exec(line) ?? [];
    const [, double, single, bare] = (/^\s+#/.test(rest) ? ['', ''] : VALUE.exec(rest)) ?? [];
    const value = double?.replace(/\\(.)/g, (written, letter: string) => ESCAPES[letter] ?? written) ?? single ?? bare;
    if (name !== undefined && value !== undefined) return { name, value, source };
    diagnostics.push(notAssignment(source));
    return [];
  });
  throwIfErrors(diagnostics);
  return assignments;
}

function notAssignment(source: Source): Diagnostic {
  return problem('invalid-variable', 'expected a variable and its value', {
    source,
    hint: 'write every line as "name: value", or every line as NAME=VALUE with its quotes closed',
  });
}

function check({ name, value, source }: Assignment): Diagnostic[] {
  const refuse = (message: string, hint: string): Diagnostic[] => [
    problem('invalid-variable', message, { source, hint }),
  ];
  if (!VARIABLE_NAME.test(name)) {
    const hint = 'a name is letters, digits, "_" and "-", starting with a letter or "_"';
    return refuse(source ? 'this is not the name of a variable' : 'a --var has no proper name before its "="', hint);
  }
  if (value === null) return refuse(`the variable ${name} has no value`, 'write "" for an empty one');
  if (typeof value !== 'string') return refuse(`the variable ${name} is not text`, 'put the value in quotes');
  if (!value.startsWith('ENC[AES256_GCM,')) return [];
  return refuse(`the variable ${name} is encrypted by SOPS`, 'encrypt the Secret or the Helm values file instead');
}
