import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { JsonObject } from '../../../../base/json.js';
import { KplanError } from '../../../../model/diagnostic.js';
import type { ChartSpec } from '../../../../model/project.js';
import { isLocalChart } from '../../../syntax/chart-reference.js';
import { inaccessible } from '../../path-errors.js';
import type { LoadContext } from '../../source-type.js';
import { sha256 } from './cache.js';
import { fetchChart, labelOf } from './fetch.js';
import { type ChartFiles, readArchive, readFolder, yamlOf } from './files.js';

/** One version of a chart, on this machine. */
export interface Chart {
  /** How the user named it, without credentials. */
  readonly label: string;
  /** As in its Chart.yaml, like `version`. */
  readonly name: string;
  readonly version: string;
  /** Of all that can affect its rendering. It is the same on any machine. */
  readonly digest: string;
  readonly isFolder: boolean;
  /** Its values.yaml. */
  defaults(): Promise<JsonObject>;
  /** With its dependencies built. Absolute, so that Helm takes it neither for an option nor for `alias/name`. */
  path(): Promise<string>;
}

/** Starts Helm only for a remote chart that is not cached, or whose version is neither exact nor locked. */
export async function findChart(spec: ChartSpec, context: LoadContext): Promise<Chart> {
  const { label, path, isFolder, files } = await open(spec, context);
  const { name = 'release', version = '' } = yamlOf(files, 'Chart.yaml');
  return {
    label,
    name: String(name),
    version: String(version),
    digest: sha256(JSON.stringify([...files].map(([file, bytes]) => [file, sha256(bytes)]).sort())),
    isFolder,
    defaults: async () => yamlOf(files, 'values.yaml'),
    path: async () => path,
  };
}

async function open(
  spec: ChartSpec,
  context: LoadContext,
): Promise<{ label: string; path: string; isFolder: boolean; files: ChartFiles }> {
  const { cwd } = context.host;
  if (!isLocalChart(spec, (path) => existsSync(resolve(cwd, path)))) {
    const [label, { path, bytes }] = [labelOf(spec), await fetchChart(spec, context)];
    return { label, path, isFolder: false, files: readArchive(bytes, label) };
  }
  const [label, path] = [spec.chart, resolve(cwd, spec.chart)];
  try {
    const isFolder = statSync(path).isDirectory();
    return {
      label,
      path,
      isFolder,
      files: isFolder ? readFolder(path, label) : readArchive(readFileSync(path), label),
    };
  } catch (error) {
    throw error instanceof KplanError ? error : new KplanError([inaccessible(label, cwd, error)]);
  }
}
