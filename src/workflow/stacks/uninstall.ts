import { type Diagnostic, warning } from '../../model/diagnostic.js';
import type { Host } from '../../model/host.js';
import { formatRelease } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { LoadedStack } from '../../model/stack.js';
import { phasesOf } from '../../plan/decide/hooks.js';
import { readInputs } from './input.js';
import { atRevision } from './records.js';

/** The delete hooks of each release that the record has and the input lacks, from the last revision that had it. */
export async function withUninstallHooks(
  stack: LoadedStack,
  host: Host,
): Promise<{ stack: LoadedStack; warnings: Diagnostic[] }> {
  const { record, releases = [] } = stack;
  const gone = (record.releases ?? []).filter(({ id }) => !releases.some(({ release }) => release.id === id));
  const [uninstallHooks, warnings]: [Resource[], Diagnostic[]] = [[], []];
  const uninstalled = new Map<string, string[]>();
  const withForgotten = { ...stack, record: { ...record, forgotten: undefined } };
  for (const { id } of gone) {
    const revision = record.revisions.findLast(
      ({ input, releases }) => input && releases?.some((had) => had.id === id),
    );
    const [last] = revision ? await readInputs([await atRevision(withForgotten, revision)], host) : [];
    if (!last || last.lostRevision !== undefined)
      warnings.push(
        warning(
          'hooks-skipped',
          `no revision holds release ${formatRelease(id)}, so any delete hooks of it do not run`,
        ),
      );
    const own = (last?.resources ?? []).filter(({ release }) => release === id).map(asHook);
    uninstalled.set(
      id,
      own.map((resource) => resource.id),
    );
    uninstallHooks.push(...own.filter((hook) => phasesOf(hook, 'destroy').length > 0));
  }
  return {
    stack: { ...stack, uninstalled, uninstallHooks: uninstallHooks.map((hook) => ({ ...hook, uninstalls: true })) },
    warnings,
  };
}

/** When a release goes, an object that is also a delete hook is that hook. */
export function asHook(resource: Resource): Resource {
  const { hookTwin } = resource;
  return hookTwin && phasesOf(hookTwin, 'destroy').length > 0 ? { ...hookTwin, manifest: resource.manifest } : resource;
}
