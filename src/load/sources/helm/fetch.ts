import { existsSync, statSync } from 'node:fs';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { failure, KplanError } from '../../../model/diagnostic.js';
import type { ChartSpec } from '../../../model/project.js';
import { isLocalChart } from '../../syntax/chart-reference.js';
import { maskUrl } from '../mask.js';
import { inaccessible } from '../path-errors.js';
import { runProgram } from '../program.js';
import type { LoadContext } from '../source-type.js';

/** A chart on this machine. */
export interface LocalChart {
  /** Absolute, so that Helm takes it neither for an option nor for `alias/name`. */
  readonly path: string;
  readonly isFolder: boolean;
  /** How the user named it, without credentials. */
  readonly label: string;
}

/** Calls `use` with the chart. A remote one is downloaded once into a temporary folder, so that every rendering is of the same version. */
export async function withChart<Result>(
  spec: ChartSpec,
  context: LoadContext,
  use: (chart: LocalChart) => Promise<Result>,
): Promise<Result> {
  const { cwd } = context.host;
  if (isLocalChart(spec, (path) => existsSync(resolve(cwd, path)))) return use(localChart(spec.chart, cwd));

  const isRegistry = spec.repo?.startsWith('oci://');
  const name = isRegistry ? `${spec.repo?.replace(/\/$/, '')}/${spec.chart}` : spec.chart;
  const label = maskUrl(name);
  const folder = await mkdtemp(join(tmpdir(), 'kplan-chart-'));
  try {
    const options = [
      `--destination=${folder}`,
      ...(spec.repo === undefined || isRegistry ? [] : [`--repo=${spec.repo}`]),
      ...(spec.version === undefined ? [] : [`--version=${spec.version}`]),
      ...(spec.plainHttp ? ['--plain-http'] : []),
    ];
    const commands = [['helm', 'pull', ...options, '--', name]] as const;
    const { stderr } = await runProgram({ commands, purpose: `fetch the chart ${label}` }, context);
    const [archive] = await readdir(folder);
    if (archive === undefined)
      throw failure('renderer-empty', `helm fetched nothing for ${label}`, { details: stderr });
    return await use({ path: join(folder, archive), isFolder: false, label });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function localChart(label: string, cwd: string): LocalChart {
  const path = resolve(cwd, label);
  try {
    return { path, isFolder: statSync(path).isDirectory(), label };
  } catch (error) {
    throw new KplanError([inaccessible(label, cwd, error)]);
  }
}
