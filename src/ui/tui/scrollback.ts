import { formatDiagnostics } from '../diagnostics.js';
import { diagnosticsOf, type RunState } from '../progress/state.js';
import { outcomeText, trouble } from '../progress/summary.js';
import type { Style } from '../style.js';

/**
 * What a run leaves in the terminal, under the plan that the caller printed: its warnings, each failure with its
 * evidence, and the outcome. Empty if nothing ran.
 */
export function scrollbackText(run: RunState, now: number, style: Style): string {
  const troubles = run.entries.flatMap((entry) => trouble(run, entry, true) ?? []);
  const diagnostics = formatDiagnostics([...diagnosticsOf(run), ...troubles], style);
  const outcome = run.startedAt === undefined ? '' : outcomeText(run, now, style);
  return [diagnostics, outcome].map((text) => text && `\n${text}`).join('');
}
