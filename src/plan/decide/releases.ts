// The life of each release: what its hooks remember, and what this plan does to it.
import { HOOK_ANNOTATIONS, HOOK_OPTIONS } from '../../annotations/hooks.js';
import { groupBy } from '../../base/collections.js';
import { hashOf, objectAt } from '../../base/json.js';
import type { HelmAction } from '../../model/directives.js';
import type { Plan } from '../../model/plan.js';
import type { HookMemory, StackRecord } from '../../model/record.js';
import { type Member, type RecordedRelease, type ReleaseChange, SHARED_KINDS } from '../../model/release.js';
import type { Resource } from '../../model/resource.js';
import type { Work } from '../../model/work.js';
import type { LiveResource } from '../observe/resources.js';
import type { Planning } from '../planning.js';
import type { Desired } from './desired.js';
import { duePhases, type HookProgress, withoutDestroySteps } from './hooks.js';

/** The releases as the next record has them. `covered` are the resources of the plan, and `hooks` the stack's memory. */
export function nextReleases(covered: readonly Resource[], hooks: HookMemory, planning: Planning): RecordedRelease[] {
  const { record, releases = [], settings } = planning;
  const known = new Map(record.releases?.map((release) => [release.id, release]));
  if (settings.operation !== 'apply') return [...known.values()];
  const touched = new Set(covered.map(({ release }) => release));
  const loaded = releases.filter(({ release }) => !settings.targets || touched.has(release.id));
  const next = loaded.map(({ release, wasInstalled }): RecordedRelease => {
    const before = known.get(release.id);
    if (!before) {
      const isOwn = hasEarlierObjects(release.id, planning);
      const installed = wasInstalled ?? ((isOwn && record.installed) || isTakenBack(release.id, planning));
      // A record from before releases has one memory for all its hooks.
      const settled = isOwn && record.hooks?.settled === true && isAsApplied(release.id, planning);
      return {
        ...release,
        installed,
        done: isOwn ? hooks.done : [],
        settled,
        appliedVersion: settled ? release.version : undefined,
      };
    }
    // Its uninstall failed only after its objects had gone.
    if (before.leaving && !hasObjects(release.id, planning))
      return { ...release, installed: false, done: [], settled: false };
    const isSame = before.inputs === release.inputs && before.revision === release.revision;
    const { installed, appliedVersion } = before;
    const memory = isSame ? { done: withoutDestroySteps(before.done), settled: before.settled } : {};
    return { ...release, installed, appliedVersion, done: [], settled: false, ...memory };
  });
  const rest = [...known.values()].filter(
    ({ id }) => !next.some((release) => release.id === id) && !isDissolved(id, planning),
  );
  return [...next, ...rest.map((release) => ({ ...release, leaving: isLeaving(release.id, planning) || undefined }))];
}

function hasObjects(id: string, { resources, entries }: Planning): boolean {
  return resources.some(
    ({ id: resource, ref, release, directives }) =>
      release === id && !directives.hook && !SHARED_KINDS.includes(ref.kind) && entries.has(resource),
  );
}

function hasEarlierObjects(id: string, { resources, entries }: Planning): boolean {
  return resources.some(({ id: resource, ref, release }) => {
    const entry = release === id && !SHARED_KINDS.includes(ref.kind) ? entries.get(resource) : undefined;
    return entry?.uid !== undefined && entry.release === undefined;
  });
}

/** Hooks do not count: such a record never saw those that only an upgrade renders. */
function isAsApplied(id: string, { resources, entries, record }: Planning): boolean {
  const own = resources.filter(({ release, directives, fromCrds }) => release === id && !directives.hook && !fromCrds);
  return own.every(({ id: resource, manifest }) => entries.get(resource)?.applied === hashOf(record.salt, manifest));
}

/** Whether a rollback brings back a release that went on under another name or stack, and so was never uninstalled. */
function isTakenBack(id: string, { settings, resources, entries, peers, reserved }: Planning): boolean {
  const wentOn = ({ id: resource, ref, release }: Resource): boolean =>
    release === id &&
    !SHARED_KINDS.includes(ref.kind) &&
    (entries.get(resource)?.uid !== undefined || peers.objects.has(resource) || reserved.has(resource));
  return settings.rollback !== undefined && resources.some(wentOn);
}

/** Whether a rollback goes to a revision that has the release's objects as plain ones, such as one from before releases. */
function isDissolved(id: string, { settings, resources, entries }: Planning): boolean {
  const wasOwn = ({ id: resource, ref, release }: Resource): boolean =>
    release === undefined && !SHARED_KINDS.includes(ref.kind) && entries.get(resource)?.release === id;
  return settings.rollback !== undefined && resources.some(wasOwn);
}

/** Whether the release has been taken out of the input, and this plan prunes it. */
export function isLeaving(id: string, { releases = [], settings }: Planning): boolean {
  return settings.prune !== false && !settings.targets && !releases.some(({ release }) => release.id === id);
}

/** The hooks of each release go by its own life, and the rest by `ofStack`. */
export function dueHooks(
  found: readonly LiveResource[],
  ofStack: HookProgress,
  releases: readonly RecordedRelease[],
  planning: Planning,
): Desired['due'] {
  const byRelease = groupBy(found, ({ resource }) => releases.find(({ id }) => id === resource.release));
  return new Map(
    [...byRelease].flatMap(([release, members]) => {
      const own = release && {
        ...release,
        input: `${release.inputs} ${release.revision}`,
        occasion: actionOf(release, planning),
      };
      const isEnding = planning.settings.operation !== 'apply' || release?.leaving;
      const progress = { ...(own ?? ofStack), ...(isEnding && { occasion: undefined }) };
      return [...duePhases(members, progress, planning)].map(([id, phases]) => [id, { phases, input: progress.input }]);
    }),
  );
}

/** A release that a rollback brings back is installed again. */
function actionOf({ installed }: RecordedRelease, { settings }: Planning): HelmAction {
  return !installed ? 'install' : settings.rollback ? 'rollback' : 'upgrade';
}

function releaseChanges(next: readonly RecordedRelease[], planning: Planning): ReleaseChange[] {
  if (planning.settings.operation !== 'apply') return [];
  const loaded = new Set(planning.releases?.map(({ release }) => release.id));
  return next.flatMap((release): ReleaseChange | [] => {
    const { id, chart, version, appliedVersion, settled, leaving } = release;
    if (leaving) return { release: id, action: 'uninstall', chart, version };
    if (settled || !loaded.has(id)) return [];
    const previousVersion = appliedVersion === version ? undefined : appliedVersion;
    return { release: id, action: actionOf(release, planning), chart, version, previousVersion };
  });
}

/** What the plan and its run need to know of releases. A part that would be empty is absent. */
export function workOfReleases(
  input: readonly Resource[],
  { releases: next = [] }: StackRecord,
  planning: Planning,
): Pick<Plan, 'releases'> & Pick<Work, 'members' | 'renderings' | 'notes'> {
  const changes = releaseChanges(next, planning);
  const loaded = (planning.releases ?? []).filter(({ release }) =>
    next.some(({ id, output }) => id === release.id && output === release.output),
  );
  const mapOf = <T>(pairs: readonly [string, T | undefined][]): Record<string, T> | undefined => {
    const present = pairs.filter(([, value]) => value !== undefined);
    return present.length > 0 ? (Object.fromEntries(present) as Record<string, T>) : undefined;
  };
  const isChanged = (id: string): boolean => changes.some(({ release }) => release === id);
  return {
    releases: changes.length > 0 ? changes : undefined,
    members: mapOf(input.map((resource) => [resource.id, memberOf(resource)])),
    renderings: mapOf(loaded.map(({ release, fresh }) => [release.id, fresh])),
    notes: mapOf(loaded.map(({ release, notes }) => [release.id, isChanged(release.id) ? notes : undefined])),
  };
}

function memberOf({ release, fromCrds, hookTwin }: Resource): Member | undefined {
  if (release === undefined) return undefined;
  const annotations = Object.entries(objectAt(hookTwin?.manifest, 'metadata', 'annotations'));
  const ofHook = annotations.filter(([key]) => [...HOOK_ANNOTATIONS, ...HOOK_OPTIONS].includes(key));
  return { release, fromCrds, hookTwin: hookTwin && Object.fromEntries(ofHook) };
}
