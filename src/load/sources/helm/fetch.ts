import { existsSync, statSync } from 'node:fs';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { failure, KplanError } from '../../../model/diagnostic.js';
import { type ChartSpec, isLocalChart } from '../../../model/project.js';
import { runProgram } from '../program.js';
import type { Reading } from '../reading.js';
import { inaccessible } from '../walk.js';

/** A chart on this machine. */
export interface Chart {
  /** Absolute, so that Helm takes it neither for an option nor for `alias/name`. */
  readonly path: string;
  readonly isFolder: boolean;
  /** How the user named it, without credentials. */
  readonly label: string;
}

/** Lends the chart to `use`. A remote one is downloaded once, so that every rendering is of the same version. */
export async function withChart<Result>(
  spec: ChartSpec,
  reading: Reading,
  use: (chart: Chart) => Promise<Result>,
): Promise<Result> {
  const { cwd } = reading.host;
  if (isLocalChart(spec, (path) => existsSync(resolve(cwd, path)))) return use(localChart(spec.chart, cwd));

  const isRegistry = spec.repo?.startsWith('oci://');
  const name = isRegistry ? `${spec.repo?.replace(/\/$/, '')}/${spec.chart}` : spec.chart;
  const label = withoutCredentials(name);
  const folder = await mkdtemp(join(tmpdir(), 'kplan-chart-'));
  try {
    const options = [
      `--destination=${folder}`,
      ...(spec.repo === undefined || isRegistry ? [] : [`--repo=${spec.repo}`]),
      ...(spec.version === undefined ? [] : [`--version=${spec.version}`]),
      ...(spec.plainHttp ? ['--plain-http'] : []),
    ];
    const commands = [['helm', 'pull', ...options, '--', name]] as const;
    const { remarks } = await runProgram(
      { commands, purpose: `fetch the chart ${label}`, mask: withoutCredentials },
      reading,
    );
    const [archive] = await readdir(folder);
    if (archive === undefined)
      throw failure('renderer-empty', `helm fetched nothing for ${label}`, { details: remarks });
    return await use({ path: join(folder, archive), isFolder: false, label });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function localChart(label: string, cwd: string): Chart {
  const path = resolve(cwd, label);
  try {
    return { path, isFolder: statSync(path).isDirectory(), label };
  } catch (error) {
    throw new KplanError([inaccessible(label, cwd, error)]);
  }
}

function withoutCredentials(text: string): string {
  return text.replace(/(?<=:\/\/)[^\s/]*@/g, '');
}
