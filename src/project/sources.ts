import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { type FieldPath, type JsonObject, valueAt } from '../base/json.js';
import { isLocalChart } from '../load/syntax/chart-reference.js';
import type { Settings } from '../load/syntax/settings.js';
import type { Host } from '../model/host.js';
import type { PatchSpec, SourceSpec, Validation } from '../model/project.js';
import type { ProjectFile } from './schema.js';

type Stated = Exclude<ProjectFile['stacks'][string]['sources'], string>[number];

/** One entry of `sources`, with its paths counted from `host.cwd` rather than from the project's file. */
export function sourceSpec(stated: Stated, at: FieldPath, written: Settings, host: Host): SourceSpec {
  const source = written.locate(at);
  const folder = dirname(source.file);
  const rebase = (path: string): string => {
    const joined = isAbsolute(path) || path.includes('://') ? path : join(folder, path);
    // A bare `-` would mean standard input.
    return joined === '-' ? './-' : joined;
  };
  if (typeof stated === 'string') return { type: 'path', path: rebase(stated), source };
  const { validate, patches: statedPatches, ...types } = stated;
  const patches = statedPatches?.map(({ path, target, options }, index): PatchSpec => {
    const key = [...at, 'patches', index, path === undefined ? 'patch' : 'path'];
    return {
      source: written.locate(key),
      ...(path === undefined ? { patch: valueAt(written.value, ...key) } : { path: rebase(path) }),
      target,
      options: options as PatchSpec['options'],
    };
  });
  const settings = { source, patches, validate: validate as Validation | undefined };
  if (stated.helm === undefined) {
    // The schema lets exactly one key through, and every type but `helm` is given by a path alone.
    const [[type, path]] = Object.entries(types) as [[Exclude<SourceSpec['type'], 'helm'>, string]];
    return { type, path: rebase(path), ...settings };
  }

  const helm = typeof stated.helm === 'string' ? { chart: stated.helm } : stated.helm;
  const exists = (path: string): boolean => existsSync(resolve(host.cwd, folder, path));
  const local = isLocalChart(helm, exists) ? rebase(helm.chart) : undefined;
  return {
    type: 'helm',
    // A folder that is missing must not turn into `alias/name`.
    chart: local === undefined ? helm.chart : exists(helm.chart) || /^[./]/.test(local) ? local : `./${local}`,
    repo: helm.repo,
    version: helm.version?.toString(),
    release: helm.release,
    namespace: helm.namespace,
    skipCrds: helm.skipCrds === true || undefined,
    values: [helm.values ?? []].flat().map(rebase),
    set: (helm.set ?? undefined) as JsonObject | undefined,
    plainHttp: helm.plainHttp === true || undefined,
    ...settings,
  };
}
