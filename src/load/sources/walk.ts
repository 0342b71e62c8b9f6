import { readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { compareText } from '../../base/collections.js';
import { nearest } from '../../base/nearest.js';
import { type Diagnostic, messageOf, problem, type Source, warning } from '../../model/diagnostic.js';
import type { ChartSpec, SourceSpec } from '../../model/project.js';
import { rendererOf } from './folders.js';

interface Found {
  readonly path: string;
  /** The path as the user would write it. */
  readonly label: string;
  /** Given as an input, rather than found in a folder. */
  readonly isNamed: boolean;
}

/** Something that the sources lead to. A file that is a pipe has no `size`. */
export type Entry = { readonly source?: Source } & (
  | { readonly type: 'stdin' }
  | (Found & { readonly type: 'file'; readonly size?: number })
  | (Found & { readonly type: 'kustomize' })
  | ChartSpec
);

const MANIFEST_NAME = /\.(?:yaml|yml|json)$/;
/** Backups, templates, capitals and slips: `a.yaml~`, `a.yaml.orig`, `#a.yaml#`, `a.YAML`, `a.ymal`. */
const NEARLY_MANIFEST_NAME = /\.(?:ya?ml|json|ymal|yam|yalm)(?:$|[^a-z])/i;

const FILE_ERRORS: Readonly<Record<string, string>> = {
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  ELOOP: 'its links form a loop',
  ENOENT: 'it leads to nothing',
  ENAMETOOLONG: 'the name is too long',
};

/** Lists what to read: the sources in their order, and each folder's content by name. Nothing is listed twice. */
export function walk(sources: readonly SourceSpec[], cwd: string): { entries: Entry[]; diagnostics: Diagnostic[] } {
  const entries = new Map<string, Entry>();
  const folders = new Set<string>();
  const diagnostics: Diagnostic[] = [];
  // A chart that has a source of its own, with its values, is not rendered again for lying in a folder.
  const charts = new Set(sources.flatMap((spec) => (spec.type === 'helm' ? resolve(cwd, spec.chart) : [])));
  let source: Source | undefined;
  const skip = (label: string, reason: string, hint?: string): void => {
    diagnostics.push(skipped(label, reason, hint));
  };

  const addFile = (path: string, label: string, stats: Stats, isNamed: boolean): void => {
    const key = stats.isFile() ? realpathSync.native(path) : path;
    const known = entries.get(key);
    const isBetter = known?.type === 'file' && !known.isNamed && (isNamed || basename(known.label).startsWith('.'));
    if (known && !isBetter) return;
    entries.set(key, { type: 'file', path, label, size: stats.isFile() ? stats.size : undefined, isNamed, source });
  };

  const addFolder = (path: string, label: string, above: readonly string[]): void => {
    const real = realpathSync.native(path);
    if (above.some((folder) => join(folder, sep).startsWith(join(real, sep)))) {
      skip(label, 'it links to a folder that contains it');
      return;
    }
    if (folders.has(real)) return;
    folders.add(real);
    const names = readdirSync(real).sort(compareText);
    const renderer = rendererOf(real, names);
    if (renderer === 'kustomize') {
      if (!entries.has(real))
        entries.set(real, { type: renderer, path: real, label, isNamed: above.length === 0, source });
    } else if (renderer === 'helm') {
      if (!charts.has(resolve(cwd, label))) entries.set(real, { type: renderer, chart: label, values: [], source });
    } else for (const name of names) addChild(join(real, name), join(label, name), [...above, real]);
  };

  const addChild = (path: string, label: string, above: readonly string[]): void => {
    const name = basename(path);
    const [isHidden, isManifest] = [name.startsWith('.'), MANIFEST_NAME.test(name)];
    if (isHidden && !isManifest) return;
    try {
      const stats = statSync(path);
      if (stats.isDirectory()) {
        if (name === 'node_modules') skip(label, 'it holds packages');
        else if (!isHidden) addFolder(path, label, above);
      } else if (isManifest) {
        if (stats.isFile()) addFile(path, label, stats, false);
        else skip(label, 'it is not a regular file', 'to read a pipe, name it as an input');
      } else if (NEARLY_MANIFEST_NAME.test(name)) {
        skip(label, 'its name does not end in .yaml, .yml or .json', 'rename it if it should be applied');
      }
    } catch (error) {
      // A broken link may have been a folder of manifests, unless its name says that it was some other file.
      const isOtherFile = !isManifest && /\.\w+$/.test(name) && !/EACCES|EPERM/.test(codeOf(error));
      if (isOtherFile) skip(label, causeOf(error));
      else if (!isHidden) diagnostics.push(unreadable(label, error));
    }
  };

  const addPath = (input: string): void => {
    const path = resolve(cwd, input);
    if (input === '-') entries.set(input, { type: 'stdin' });
    else if (statSync(path).isDirectory()) addFolder(path, input, []);
    else addFile(path, input, statSync(path), true);
  };

  const addOverlay = (input: string): void => {
    const path = realpathSync.native(resolve(cwd, input));
    entries.set(path, { type: 'kustomize', path, label: input, isNamed: true, source });
  };

  for (const [index, spec] of sources.entries()) {
    source = spec.source;
    const before = diagnostics.length;
    if (spec.type === 'helm') entries.set(String(index), spec);
    else if (spec.path === '') diagnostics.push(problem('path-not-found', 'an input path is empty'));
    else {
      try {
        (spec.type === 'kustomize' ? addOverlay : addPath)(spec.path);
      } catch (error) {
        diagnostics.push(inaccessible(spec.path, cwd, error));
      }
    }
    if (source) for (const found of diagnostics.splice(before)) diagnostics.push({ ...found, source });
  }
  return { entries: [...entries.values()], diagnostics };
}

export function skipped(label: string, reason: string, hint?: string): Diagnostic {
  return warning('file-skipped', `skipped ${label}: ${reason}`, { hint });
}

export function unreadable(label: string, error: unknown): Diagnostic {
  return problem('path-unreadable', `cannot read ${label}: ${causeOf(error)}`);
}

/** Why a path that the user named cannot be opened. */
export function inaccessible(input: string, cwd: string, error: unknown): Diagnostic {
  return /ENOENT|ENOTDIR/.test(codeOf(error)) ? notFound(input, cwd) : unreadable(input, error);
}

function notFound(input: string, cwd: string): Diagnostic {
  if (/^https?:\/\//.test(input)) {
    const hint = 'download it first, or pipe it in and give "-" as the path';
    return problem('path-not-found', 'an input is a URL, and only files and folders are read', { hint });
  }
  const meant = nearestPath(input, cwd);
  const advice = meant === undefined ? 'check the path;' : `did you mean ${meant}? If not,`;
  return problem('path-not-found', `no such file or folder: ${input}`, {
    hint: `${advice} to remove all of a stack, use "kplan destroy"`,
  });
}

/** Corrects each part of a path that does not exist. */
function nearestPath(input: string, cwd: string): string | undefined {
  const exists = (path: string): boolean => statSync(resolve(cwd, path), { throwIfNoEntry: false }) !== undefined;
  try {
    const parent = exists(dirname(input)) ? dirname(input) : nearestPath(dirname(input), cwd);
    if (parent === undefined) return undefined;
    const names = readdirSync(resolve(cwd, parent)).sort(compareText);
    const typed = basename(input);
    const name = names.find((other) => other.replace(MANIFEST_NAME, '') === typed) ?? nearest(typed, names);
    return name !== undefined && exists(join(parent, name)) ? join(parent, name) : undefined;
  } catch {
    return undefined;
  }
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException | undefined)?.code ?? '';
}

function causeOf(error: unknown): string {
  return FILE_ERRORS[codeOf(error)] ?? messageOf(error);
}
