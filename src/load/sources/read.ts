import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Diagnostic, isError, KplanError, warning } from '../../model/diagnostic.js';
import { isLocalChart, type SourceSpec } from '../../model/project.js';
import type { Parsed } from '../objects/parse.js';
import { LIMITS, noUsage, pastLimit } from '../syntax/limits.js';
import { readManifests } from './files.js';
import { inputsOf } from './folders.js';
import { renderChart } from './helm/render.js';
import { checkBases, renderOverlay } from './kustomize.js';
import { type Capabilities, joined, type Reading, refused, type SourceContext } from './reading.js';
import { type Entry, walk } from './walk.js';

/** Each takes the entries that are its own. An expected failure is a `KplanError`. */
const READERS: readonly ((entry: Entry, reading: Reading) => Promise<Parsed> | false)[] = [
  (entry, reading) => (entry.type === 'file' || entry.type === 'stdin') && readManifests(entry, reading),
  (entry, reading) => entry.type === 'kustomize' && renderOverlay(entry, reading),
  (entry, reading) => entry.type === 'helm' && renderChart(entry, reading),
];

/** The objects of one stack, in a stable order. Bad input and failing programs give diagnostics and never throw. */
export async function readSources(sources: readonly SourceSpec[], context: SourceContext): Promise<Parsed> {
  const { entries, diagnostics } = walk(sources, context.host.cwd);
  const bases = checkBases(entries);
  if (bases.length > 0) return refused(...diagnostics, ...bases);

  const usage = noUsage();
  usage.bytes = entries.reduce((sum, entry) => sum + (entry.type === 'file' ? (entry.size ?? 0) : 0), 0);
  const { cluster } = context;
  let capabilities: Promise<Capabilities> | undefined;
  const reading = { ...context, usage, cluster: cluster && (() => (capabilities ??= cluster())) };
  const parts: Parsed[] = [{ documents: [], diagnostics }];
  const isWithin = (): boolean => usage.bytes <= LIMITS.inputSize && usage.objects <= LIMITS.objects;
  const fruitful: Entry[] = [];
  for (const entry of entries) {
    if (!isWithin()) break;
    const part = await readEntry(entry, reading);
    parts.push(part);
    if (part.documents.length > 0) fruitful.push(entry);
  }
  const read = joined(parts);
  if (isWithin()) {
    return read.diagnostics.some(isError)
      ? read
      : joined([read, refused(...checkEmpty(sources, fruitful, context.host.cwd))]);
  }
  return {
    documents: [],
    diagnostics: [...diagnostics, pastLimit(usage.objects > LIMITS.objects ? 'objects' : 'inputSize')],
  };
}

async function readEntry(entry: Entry, reading: Reading): Promise<Parsed> {
  try {
    return joined(await Promise.all(READERS.flatMap((read) => read(entry, reading) || [])));
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    const place = entry.source && { source: entry.source, stack: reading.stack };
    return refused(...error.diagnostics.map((found) => ({ ...found, ...(found.source ? {} : place) })));
  }
}

/** One empty path among several is often a broken pipeline, and what it used to give would be pruned. */
function checkEmpty(sources: readonly SourceSpec[], fruitful: readonly Entry[], cwd: string): Diagnostic[] {
  if (sources.length === 1 && fruitful.length > 0) return [];
  // An entry that two paths lead to is read once, and counts for both.
  const keyOf = (entry: Entry): string => {
    if (entry.type === 'stdin') return '-';
    if (entry.type === 'helm') return resolve(cwd, entry.chart);
    return entry.type === 'file' && entry.size !== undefined ? realpathSync.native(entry.path) : entry.path;
  };
  const keys = new Set(fruitful.map(keyOf));
  return sources.flatMap((spec) => {
    if (spec.type !== 'path' || walk([spec], cwd).entries.some((entry) => keys.has(keyOf(entry)))) return [];
    return warning('empty-source', `no objects in ${spec.path === '-' ? 'standard input' : spec.path}`, {
      source: spec.source,
    });
  });
}

/**
 * The local files and folders whose change may change the objects, bases and local subcharts included. Those that
 * `sources` name are given as named, and the rest absolute.
 */
export function sourcePaths(sources: readonly SourceSpec[], cwd = '.'): string[] {
  const named = sources.flatMap((spec) => {
    if (spec.type !== 'helm') return spec.path === '-' ? [] : spec.path;
    return isLocalChart(spec, (path) => existsSync(resolve(cwd, path))) ? [spec.chart, ...spec.values] : spec.values;
  });
  const drawnOn = walk(sources, cwd).entries.flatMap((entry) => {
    if (entry.type === 'kustomize') return inputsOf(entry.path);
    return entry.type === 'helm' && entry.repo === undefined ? inputsOf(resolve(cwd, entry.chart)) : [];
  });
  return [...new Set([...named, ...drawnOn])];
}
