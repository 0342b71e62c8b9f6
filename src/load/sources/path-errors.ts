import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { compareText } from '../../base/collections.js';
import { nearest } from '../../base/nearest.js';
import { type Diagnostic, messageOf, problem, warning } from '../../model/diagnostic.js';
import { MANIFEST_NAME } from './folders.js';

const FILE_ERRORS: Readonly<Record<string, string>> = {
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  ELOOP: 'its links form a loop',
  ENOENT: 'it leads to nothing',
  ENAMETOOLONG: 'the name is too long',
};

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
  const advice = meant === undefined ? 'check the path.' : `did you mean ${meant}?`;
  const hint = `${advice} A missing path prunes nothing, and only a destroy deletes a whole stack`;
  return problem('path-not-found', `no such file or folder: ${input}`, { hint });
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

export function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException | undefined)?.code ?? '';
}

export function causeOf(error: unknown): string {
  return FILE_ERRORS[codeOf(error)] ?? messageOf(error);
}
