import { readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { compareText } from '../../base/collections.js';
import type { Diagnostic } from '../../model/diagnostic.js';
import type { SourceSpec } from '../../model/project.js';
import { MANIFEST_NAME } from './folders.js';
import { causeOf, codeOf, skipped, unreadable } from './path-errors.js';
import { SOURCE_TYPES } from './types.js';

/** `label` is the path as the user would write it. A folder that a program renders has the `spec` to do that with. */
export type WalkedPath = { readonly path: string; readonly label: string } & (
  | { readonly type: 'file'; readonly stats: Stats }
  | { readonly type: 'folder'; readonly spec?: SourceSpec }
  | { readonly type: 'problem'; readonly diagnostic: Diagnostic }
);

export interface FolderWalkOptions {
  /** The real paths of the folders seen so far, which are not walked again. The walk adds to it. */
  readonly visited: Set<string>;
  /** Also lists what is in Kustomize folders and charts: every file there, since any may end up in an object. */
  readonly entersRendered?: boolean;
}

/** Backups, templates, capitals and typos: `a.yaml~`, `a.yaml.orig`, `#a.yaml#`, `a.YAML`, `a.ymal`. */
const NEARLY_MANIFEST_NAME = /\.(?:ya?ml|json|ymal|yam|yalm)(?:$|[^a-z])/i;

/** A folder, and the folders and manifests below it, by name and through links. Throws if it cannot be listed. */
export function walkFolder(
  root: string,
  rootLabel: string,
  { visited, entersRendered }: FolderWalkOptions,
): WalkedPath[] {
  const found: WalkedPath[] = [];
  const report = (path: string, label: string, diagnostic: Diagnostic): void => {
    found.push({ type: 'problem', path, label, diagnostic });
  };

  const addFolder = (link: string, label: string, above: readonly string[], isRendered: boolean): void => {
    const path = realpathSync.native(link);
    if (above.some((folder) => join(folder, sep).startsWith(join(path, sep)))) {
      report(path, label, skipped(label, 'it links to a folder that contains it'));
      return;
    }
    if (visited.has(path)) return;
    visited.add(path);
    const names = readdirSync(path).sort(compareText);
    const renderer = Object.values(SOURCE_TYPES).find(({ folder }) => folder?.matches(path, names));
    const spec = renderer?.folder?.specFor(label);
    found.push({ type: 'folder', path, label, spec });
    if (spec && !entersRendered) return;
    for (const name of names) addChild(join(path, name), join(label, name), [...above, path], isRendered || !!spec);
  };

  const addChild = (path: string, label: string, above: readonly string[], isRendered: boolean): void => {
    const name = basename(path);
    const [isHidden, isInput] = [name.startsWith('.'), isRendered || MANIFEST_NAME.test(name)];
    const skip = (reason: string, hint?: string): void => report(path, label, skipped(label, reason, hint));
    if (isHidden && !isInput) return;
    try {
      const stats = statSync(path);
      if (stats.isDirectory()) {
        if (name === 'node_modules') skip('it holds packages');
        else if (!isHidden) addFolder(path, label, above, isRendered);
      } else if (isInput) {
        if (stats.isFile()) found.push({ type: 'file', path, label, stats });
        else skip('it is not a regular file', 'to read a pipe, name it as an input');
      } else if (NEARLY_MANIFEST_NAME.test(name)) {
        skip('its name does not end in .yaml, .yml or .json', 'rename it if it should be applied');
      }
    } catch (error) {
      // A broken link may have been a folder of manifests, unless its name says that it was some other file.
      const isOtherFile = !isInput && /\.\w+$/.test(name) && !/EACCES|EPERM/.test(codeOf(error));
      if (isOtherFile) skip(causeOf(error));
      else if (!isHidden) report(path, label, unreadable(label, error));
    }
  };

  addFolder(root, rootLabel, [], false);
  return found;
}
