import { Environment } from '@marcbachmann/cel-js';
import { isList, isObject, type Json, type JsonObject } from '../base/json.js';
import { oneLine } from '../kube/health.js';

const WHOLE = ['self', 'object'];
const FIELDS = ['apiVersion', 'kind', 'metadata', 'spec', 'status', 'data'];
const MAX_CACHED = 256;

type Compiled = { readonly problem?: string; readonly run?: (variables: Record<string, unknown>) => unknown };

let environment: Environment | undefined;
const cache = new Map<string, Compiled>();

function createEnvironment(): Environment {
  const created = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false });
  for (const name of [...WHOLE, ...FIELDS]) created.registerVariable(name, 'dyn');
  return created;
}

/** The library follows its message with an excerpt of the expression. */
function summary(error: unknown): string {
  return oneLine(String(error instanceof Error ? error.message : error).split('\n')[0] ?? '');
}

function compile(expression: string): Compiled {
  environment ??= createEnvironment();
  try {
    const run = environment.parse(expression);
    const { valid, type, error } = run.check();
    if (!valid) throw error;
    return type === 'bool' || type === 'dyn' ? { run } : { problem: `it gives ${type}, not true or false` };
  } catch (error) {
    const problem = summary(error);
    const hint = problem.startsWith('Unknown variable') ? ` (known: ${[...WHOLE, ...FIELDS].join(', ')})` : '';
    return { problem: problem + hint };
  }
}

function compiled(expression: string): Compiled {
  const result = cache.get(expression) ?? compile(expression);
  cache.delete(expression);
  cache.set(expression, result);
  if (cache.size > MAX_CACHED) cache.delete(cache.keys().next().value as string);
  return result;
}

/** What is wrong with a CEL expression, if anything. */
export function checkRule(expression: string): string | undefined {
  return compiled(expression).problem;
}

/** The library reads a number as a double and a bigint as an int. Maps keep keys such as `constructor` harmless. */
function toCel(value: Json | undefined): unknown {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (isList(value)) return value.map(toCel);
  if (!isObject(value)) return value;
  return new Map(Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, toCel(item)]])));
}

/** `holds` is false for an expression that meets a missing field; `problem` then says which. */
export function evaluate(expression: string, object: JsonObject): { holds: boolean; problem?: string } {
  const { run, problem } = compiled(expression);
  if (!run) return { holds: false, problem };
  try {
    const whole = toCel(object) as Map<string, unknown>;
    // An absent `status` is empty, so that `has(status.phase)` works before the first status is written.
    const variables = Object.fromEntries([
      ...WHOLE.map((name) => [name, whole]),
      ...FIELDS.map((name) => [name, whole.get(name) ?? new Map()]),
    ]);
    const value = run(variables);
    return typeof value === 'boolean' ? { holds: value } : { holds: false, problem: 'it does not give true or false' };
  } catch (error) {
    return { holds: false, problem: summary(error) };
  }
}
