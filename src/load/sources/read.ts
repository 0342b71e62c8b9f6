import { memoize } from '../../base/collections.js';
import { type Diagnostic, isError, KplanError, warning } from '../../model/diagnostic.js';
import type { SourceSpec } from '../../model/project.js';
import { joined, onlyDiagnostics, type Parsed } from '../objects/parse.js';
import { LIMITS, noUsage, pastLimit } from '../syntax/limits.js';
import { listInputs } from './inputs.js';
import { checkBases } from './kustomize.js';
import type { Capabilities, LoadContext, SourceContext, SourceInput } from './source-type.js';
import { typeOf } from './types.js';

/** The objects of one stack, in a stable order. Bad input and failing programs give diagnostics and never throw. */
export async function readSources(sources: readonly SourceSpec[], given: SourceContext): Promise<Parsed> {
  const { host, cluster } = given;
  const { inputs, diagnostics } = listInputs(sources, host.cwd);
  const bases = checkBases(inputs);
  if (bases.length > 0) return onlyDiagnostics(...diagnostics, ...bases);

  const usage = noUsage();
  usage.bytes = inputs.reduce((sum, { location }) => sum + (location.size ?? 0), 0);
  const context = { ...given, usage, cluster: cluster && memoize<void, Promise<Capabilities>>(cluster) };
  const parts: Parsed[] = [{ documents: [], diagnostics }];
  const isWithinLimits = (): boolean => usage.bytes <= LIMITS.inputSize && usage.objects <= LIMITS.objects;
  const withObjects = new Set<string>();
  for (const input of inputs) {
    if (!isWithinLimits()) break;
    const part = await readInput(input, context);
    parts.push(part);
    if (part.documents.length > 0) withObjects.add(input.location.path);
  }
  if (!isWithinLimits()) {
    const limit = usage.objects > LIMITS.objects ? 'objects' : 'inputSize';
    return { documents: [], diagnostics: [...diagnostics, pastLimit(limit)] };
  }
  const read = joined(parts);
  if (read.diagnostics.some(isError)) return read;
  return joined([read, onlyDiagnostics(...checkEmpty(sources, withObjects, host.cwd))]);
}

async function readInput(input: SourceInput, context: LoadContext): Promise<Parsed> {
  try {
    return await typeOf(input).read(input, context);
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    const place = input.source && { source: input.source, stack: context.stack };
    return onlyDiagnostics(...error.diagnostics.map((found) => ({ ...found, ...(found.source ? {} : place) })));
  }
}

/** One empty path among several is often a broken pipeline, and what it used to give would be pruned. */
function checkEmpty(sources: readonly SourceSpec[], withObjects: ReadonlySet<string>, cwd: string): Diagnostic[] {
  if (sources.length === 1 && withObjects.size > 0) return [];
  return sources.flatMap((spec) => {
    if (spec.type !== 'path') return [];
    // An input that two paths lead to is read once, and counts for both.
    if (listInputs([spec], cwd).inputs.some(({ location }) => withObjects.has(location.path))) return [];
    const message = `no objects in ${spec.path === '-' ? 'standard input' : spec.path}`;
    return warning('empty-source', message, { source: spec.source });
  });
}

/**
 * The local files and folders whose change may change the objects, bases and local subcharts included. Those that
 * `sources` name are given as named, and the rest absolute.
 */
export function sourcePaths(sources: readonly SourceSpec[], cwd = '.'): string[] {
  const named = sources.flatMap((spec) => typeOf(spec).namedPaths(spec, cwd));
  const used = listInputs(sources, cwd).inputs.flatMap((input) => typeOf(input).usedPaths?.(input) ?? []);
  return [...new Set([...named, ...used])];
}
