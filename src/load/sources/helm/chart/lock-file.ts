// kplan.lock: the version and digest of each remote chart of a project.
import { lstatSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import semver from 'semver';
import { compareText } from '../../../../base/collections.js';
import { decodeText } from '../../../../base/encoding.js';
import { type FieldPath, isList, textAt, valueAt } from '../../../../base/json.js';
import { failure, KplanError, type Source } from '../../../../model/diagnostic.js';
import type { Host } from '../../../../model/host.js';
import { parseSettings } from '../../../syntax/settings.js';
import { unreadable } from '../../path-errors.js';
import { fits, isExact, type RemoteChart, sourceOf } from './reference.js';

export interface LockedChart {
  /** As `sourceOf` gives it. */
  readonly chart: string;
  /** The version or range that the project states. Two stacks may state different ones. */
  readonly requested: string;
  readonly version: string;
  /** Of the archive. */
  readonly digest: string;
  /** Its place in the file. */
  readonly source?: Source;
}

export interface ChartLock {
  readonly file: string;
  readonly charts: readonly LockedChart[];
}

/** A change that an older kplan would misread needs a new number, and a new fixture. */
const FORMAT_VERSION = 1;
const FIELDS = ['chart', 'requested', 'version', 'digest'] as const;
const REPAIR = 'restore it from version control; or delete it and run `kplan lock`, which takes the newest versions';

/** Undefined if there is no such file. */
export function readLock(file: string, { cwd }: Host): ChartLock | undefined {
  let bytes: Buffer;
  try {
    if (!lstatSync(resolve(cwd, file), { throwIfNoEntry: false })) return undefined;
    bytes = readFileSync(resolve(cwd, file));
  } catch (error) {
    throw new KplanError([unreadable(file, error)]);
  }
  const { value, locate } = parseSettings(decodeText(bytes).text, file, () => false);
  const invalid = (message: string, ...path: FieldPath): KplanError =>
    failure('invalid-chart-lock', message, { source: locate(path), hint: REPAIR });

  const format = Number(textAt(value, 'formatVersion'));
  if (format > FORMAT_VERSION) {
    const message = `the lock has format ${format}, and this kplan reads up to ${FORMAT_VERSION}`;
    throw failure('chart-lock-too-new', message, { source: locate(['formatVersion']), hint: 'upgrade kplan' });
  }
  const listed = valueAt(value, 'charts');
  if (format !== FORMAT_VERSION || !isList(listed)) throw invalid('this is not a lock of charts');
  const seen = new Set<string>();
  const charts = listed.map((entry, index): LockedChart => {
    const [chart = '', requested = '', version = '', digest = ''] = FIELDS.map((field) => {
      const text = textAt(entry, field)?.trim();
      if (!text) throw invalid(`this chart has no ${field}`, 'charts', index);
      return text;
    });
    if (!/^sha256:[\da-f]{64}$/.test(digest)) throw invalid('this is not a SHA-256 digest', 'charts', index, 'digest');
    const locked = { chart, requested, version, digest, source: locate(['charts', index]) };
    if (seen.has(keyOf(locked))) throw invalid(`${chart} ${requested} is locked twice`, 'charts', index);
    seen.add(keyOf(locked));
    return locked;
  });
  return { file, charts };
}

export function lockText(charts: readonly LockedChart[]): string {
  const entries = charts
    .toSorted((a, b) => compareText(keyOf(a), keyOf(b)))
    .map((locked) => `\n  - ${FIELDS.map((field) => `${field}: ${JSON.stringify(locked[field])}`).join('\n    ')}`);
  const head = '# Written by `kplan lock`. Commit it, and do not edit it.';
  return `${head}\nformatVersion: ${FORMAT_VERSION}\ncharts:${entries.join('') || ' []'}\n`;
}

export function requestOf(remote: RemoteChart): Pick<LockedChart, 'chart' | 'requested'> {
  return { chart: sourceOf(remote), requested: remote.version ?? '*' };
}

export function keyOf({ chart, requested }: Pick<LockedChart, 'chart' | 'requested'>): string {
  return `${chart} ${requested}`;
}

/** What was locked for this very range. If the range has been edited since, the newest locked version that fits it. */
export function lockedFor(remote: RemoteChart, charts: readonly LockedChart[]): LockedChart | undefined {
  const { chart, requested } = requestOf(remote);
  const versions = charts.filter((locked) => locked.chart === chart);
  const order = ({ version }: LockedChart): string | semver.SemVer =>
    semver.parse(version) ?? semver.coerce(version) ?? '0.0.0';
  // Versions that differ only after a `+` are equal in a range, and yet are different charts.
  const isOtherBuild = ({ version }: LockedChart): boolean =>
    isExact(remote) && requested.includes('+') && version !== requested;
  return (
    versions.find((locked) => locked.requested === requested) ??
    versions
      .filter((locked) => fits(locked.version, requested) && !isOtherBuild(locked))
      .sort((a, b) => semver.rcompare(order(a), order(b)))[0]
  );
}

export function notLocked(remote: RemoteChart, { file, charts }: ChartLock): KplanError {
  const { chart, requested } = requestOf(remote);
  const versions = [...new Set(charts.flatMap((locked) => (locked.chart === chart ? locked.version : [])))];
  const message =
    versions.length === 0
      ? `${file} lacks the chart ${chart}`
      : `${file} has ${chart} at ${versions.join(' and ')}, which does not fit ${requested}`;
  const hint = 'run `kplan lock`, with the same variables; it leaves the other charts at their versions';
  return failure('chart-not-locked', message, { hint });
}
