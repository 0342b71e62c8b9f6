import { readdirSync, readFileSync } from 'node:fs';
import { platform } from 'node:os';
import { join } from 'node:path';
import { type JsonObject, objectsAt } from '../../../../base/json.js';
import { failure } from '../../../../model/diagnostic.js';
import type { Host } from '../../../../model/host.js';
import { documentsIn } from '../../folders.js';
import { runProgram } from '../../program.js';
import type { LoadContext } from '../../source-type.js';
import { withTemporaryFolder } from '../../temporary.js';
import { labelOf, type RemoteChart, referenceOf } from './reference.js';

/** The archive, from its repository. */
export function pull(remote: RemoteChart, context: LoadContext): Promise<Buffer> {
  const added = addedRepositories(context.host);
  const asked = withCredentials(remote, added);
  const { repo, version, plainHttp } = asked;
  const label = labelOf(remote);
  return withTemporaryFolder(context.host, async (folder) => {
    const options = [
      `--destination=${folder}`,
      ...(repo === undefined || repo.startsWith('oci://') ? [] : [`--repo=${repo}`]),
      ...(version === undefined ? [] : [`--version=${version}`]),
      ...(plainHttp ? ['--plain-http'] : []),
    ];
    const commands = [['helm', 'pull', ...options, '--', referenceOf(asked)]] as const;
    // Helm's own cache may be read-only. It is needed only for the indexes of added repositories.
    const scratch = join(folder, '.helm');
    const env = { HELM_CONTENT_CACHE: scratch, ...(added.length === 0 && { HELM_CACHE_HOME: scratch }) };
    const { stderr } = await runProgram({ commands, purpose: `fetch the chart ${label}`, env }, context);
    const archive = readdirSync(folder).find((name) => name !== '.helm');
    if (archive === undefined)
      throw failure('renderer-empty', `helm fetched nothing for ${label}`, { details: stderr });
    return readFileSync(join(folder, archive));
  });
}

/** For `alias/name`: the address that the alias has now. */
export function addressOfAlias({ chart, repo }: RemoteChart, host: Host): string | undefined {
  const added = repo === undefined && addedRepositories(host).find(({ name }) => chart.startsWith(`${name}/`));
  return added ? String(added.url) : undefined;
}

/** `helm dependency build` uses the credentials of an added repository with the same address. `--repo` does not. */
function withCredentials(remote: RemoteChart, added: readonly JsonObject[]): RemoteChart {
  const bare = (url: unknown): string => String(url).replace(/\/$/, '');
  const known = added.find(
    ({ url, username, caFile, certFile, insecure_skip_tls_verify }) =>
      bare(url) === bare(remote.repo) && (username || caFile || certFile || insecure_skip_tls_verify),
  );
  return known && remote.isDependency ? { ...remote, chart: `${known.name}/${remote.chart}`, repo: undefined } : remote;
}

/** What `helm repo add` has stored. */
function addedRepositories({ env }: Host): JsonObject[] {
  const usual = join(env.HOME ?? '', platform() === 'darwin' ? 'Library/Preferences' : '.config');
  const folder = env.HELM_CONFIG_HOME || join(env.XDG_CONFIG_HOME || env.APPDATA || usual, 'helm');
  return objectsAt(documentsIn(env.HELM_REPOSITORY_CONFIG || join(folder, 'repositories.yaml'))[0], 'repositories');
}
