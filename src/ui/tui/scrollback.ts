import { summarize } from '../../model/plan.js';
import { formatDiagnostics } from '../diagnostics.js';
import { joinLines } from '../layout.js';
import { summaryLine } from '../plan/outline.js';
import { planHeading } from '../plan/text.js';
import type { RunState } from '../progress/state.js';
import { outcomeText, trouble } from '../progress/summary.js';
import type { Style } from '../style.js';
import { allDiagnostics } from './rows.js';

/** What stays in the terminal: the plans' totals, every warning and failure with its evidence, and the outcome. */
export function scrollbackText(run: RunState, now: number, style: Style): string {
  const headings = run.plans.flatMap((plan) => [planHeading(plan, style), summaryLine(summarize(plan.steps), style)]);
  const troubles = run.entries.flatMap((entry) => trouble(run, entry, true) ?? []);
  const diagnostics = formatDiagnostics([...allDiagnostics(run), ...troubles], style);
  const outcome = run.startedAt === undefined ? '' : outcomeText(run, now, style);
  return [joinLines(headings), diagnostics, outcome].filter(Boolean).join('\n');
}
