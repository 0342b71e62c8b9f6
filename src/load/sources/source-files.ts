// Which files hold anything. A failed redirect leaves an empty file, and no parser or renderer objects to that.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { decodeText } from '../../base/encoding.js';
import type { SourceFile } from '../../model/resource.js';
import { MANIFEST_NAME, namesUsedBy } from './folders.js';

const CONTENT = /^(?![^\S\r\n]*(?:#|---[^\S\r\n]*(?:#|$)))[^\S\r\n]*\S/m;
const CHART_PARTS = ['values.yaml', 'templates', 'crds', 'charts'];
const CHART_FILE = /\.(?:ya?ml|json|tpl)$/;

/** Undefined if the text has more than comments, white space and `---`. */
export function emptiness(text: string): 'comments' | 'nothing' | undefined {
  if (CONTENT.test(text)) return undefined;
  return text.includes('#') ? 'comments' : 'nothing';
}

/** The files that a Kustomize folder or a chart makes its objects from. Other data may be emptied on purpose. */
export function renderedFrom(folder: string, cwd: string): SourceFile[] {
  return [...namesUsedBy(resolve(cwd, folder))].flatMap(([real, path]) => {
    if (!existsSync(join(real, 'Chart.yaml'))) return described(real, path, cwd, MANIFEST_NAME);
    return CHART_PARTS.flatMap((part) => [part, ...namesIn(join(real, part)).map((name) => join(part, name))])
      .filter((name) => CHART_FILE.test(name))
      .flatMap((name) => described(join(real, name), join(path, name), cwd, CHART_FILE));
  });
}

export function valuesFiles(labels: readonly string[], cwd: string): SourceFile[] {
  return labels.flatMap((label) => described(resolve(cwd, label), resolve(cwd, label), cwd));
}

/** What is wrong with a file that cannot be read is for its renderer to say. */
function described(real: string, path: string, cwd: string, manifestName?: RegExp): SourceFile[] {
  try {
    if (!statSync(real).isFile()) return [];
    const { text } = decodeText(readFileSync(real));
    const isManifest = (manifestName?.test(path) ?? true) || /^apiVersion:/m.test(text);
    const holds = emptiness(text) ?? (isManifest ? 'objects' : undefined);
    return holds ? [{ label: relative(cwd, path), path, holds }] : [];
  } catch {
    return [];
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  } catch {
    return [];
  }
}
