import { realpathSync } from 'node:fs';
import { append } from '../../base/collections.js';
import { type Diagnostic, isError, problem } from '../../model/diagnostic.js';
import { type Parsed, parseWithin } from '../objects/parse.js';
import { inputsOf } from './folders.js';
import { printedNothing, remarksOf, runProgram } from './program.js';
import { joined, type Reading, refused, withVariables } from './reading.js';
import type { Entry } from './walk.js';

export async function renderOverlay({ path, label }: Entry & { type: 'kustomize' }, reading: Reading): Promise<Parsed> {
  // The path is absolute, so that it can be taken neither for an option nor for a git address.
  const commands = [
    ['kustomize', 'build', path],
    ['kubectl', 'kustomize', path],
  ] as const;
  const output = await runProgram({ commands, purpose: `build ${label}` }, reading);
  reading.usage.bytes += output.stdout.length;
  const parsed = parseWithin(reading.usage, output.stdout, `${label} (rendered)`);
  if (parsed.documents.length === 0 && !parsed.diagnostics.some(isError)) throw printedNothing(output, label);
  return joined([refused(...remarksOf(output, label)), withVariables(parsed, reading)]);
}

/** A folder that holds a base and its overlays would give every environment at once, and the bare base as well. */
export function checkBases(entries: readonly Entry[]): Diagnostic[] {
  const overlays = entries.filter((entry) => entry.type === 'kustomize');
  const found = new Map(
    overlays.filter(({ isNamed }) => !isNamed).map((entry) => [realpathSync.native(entry.path), entry]),
  );
  if (found.size === 0) return [];
  const users = new Map<Entry & { type: 'kustomize' }, string[]>();
  for (const overlay of overlays) {
    for (const base of inputsOf(overlay.path).flatMap((input) => found.get(input) ?? [])) {
      append(users, base, overlay.label);
    }
  }
  return [...users].map(([{ label, source }, labels]) =>
    problem('kustomize-base', `the input holds both ${label} and what is built on it: ${labels.join(', ')}`, {
      source,
      hint: `name the one to apply, such as ${labels[0]}`,
    }),
  );
}
