import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import semver from 'semver';
import { failure } from '../../../../model/diagnostic.js';
import type { ChartSpec } from '../../../../model/project.js';
import { maskUrl } from '../../mask.js';
import { runProgram } from '../../program.js';
import type { LoadContext } from '../../source-type.js';
import { type Archive, cachedVersion, storeArchive, storeVersion, withScratch } from './cache.js';

export type RemoteChart = Pick<ChartSpec, 'chart' | 'repo' | 'version' | 'plainHttp'>;

export function labelOf(remote: RemoteChart): string {
  return maskUrl(referenceOf(remote));
}

function referenceOf({ chart, repo }: RemoteChart): string {
  return repo?.startsWith('oci://') ? `${repo.replace(/\/$/, '')}/${chart}` : chart;
}

/** From the cache if its version is exact, and otherwise from its repository. */
export async function fetchChart(remote: RemoteChart, context: LoadContext): Promise<Archive> {
  const { host } = context;
  const source = `${remote.repo} ${remote.chart}`;
  const exact = semver.valid(remote.version) ? remote.version : undefined;
  const cached = exact && cachedVersion(source, exact, host);
  if (cached) return cached;
  const archive = storeArchive(await pull(remote, context), host);
  if (exact) storeVersion(source, exact, archive, host);
  return archive;
}

function pull(remote: RemoteChart, context: LoadContext): Promise<Buffer> {
  const { repo, version, plainHttp } = remote;
  const label = labelOf(remote);
  return withScratch(context.host, async (folder) => {
    const options = [
      `--destination=${folder}`,
      ...(repo === undefined || repo.startsWith('oci://') ? [] : [`--repo=${repo}`]),
      ...(version === undefined ? [] : [`--version=${version}`]),
      ...(plainHttp ? ['--plain-http'] : []),
    ];
    const commands = [['helm', 'pull', ...options, '--', referenceOf(remote)]] as const;
    const { stderr } = await runProgram({ commands, purpose: `fetch the chart ${label}` }, context);
    const [archive] = readdirSync(folder);
    if (archive === undefined)
      throw failure('renderer-empty', `helm fetched nothing for ${label}`, { details: stderr });
    return readFileSync(join(folder, archive));
  });
}
