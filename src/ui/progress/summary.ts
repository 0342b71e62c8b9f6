import { type Diagnostic, warning } from '../../model/diagnostic.js';
import type { Outcome } from '../../model/event.js';
import { summarize } from '../../model/plan.js';
import { columnWidth, counted, joinLines } from '../layout.js';
import type { Style } from '../style.js';
import { entriesWith, progressOf, type RunFinished, type RunState, type StepEntry } from './state.js';
import { about, CAUSES, duration, evidence, resourceLabel, VERBS } from './wording.js';

const OUTCOMES: Readonly<Record<Outcome, { readonly words: string; readonly colour: keyof Style }>> = {
  succeeded: { words: 'complete in', colour: 'green' },
  failed: { words: 'failed after', colour: 'red' },
  cancelled: { words: 'interrupted after', colour: 'yellow' },
};
const CHAIN_SHOWN = 8;
/** Nobody wonders why a shorter run took so long. */
const CHAIN_FROM_MS = 1000;

/** A step's error, or for one that has not failed its diagnosis as a warning, with the evidence if asked. */
export function stepDiagnostic(state: RunState, entry: StepEntry, withEvidence: boolean): Diagnostic | undefined {
  const progress = progressOf(state, entry);
  const { error, diagnosis } = progress;
  const lines = evidence(withEvidence ? progress : { ...progress, diagnosis: undefined });
  if (!diagnosis) return error && about(state, entry, error, lines);
  const cause = `${CAUSES[diagnosis.cause]}: ${diagnosis.message}`;
  if (!error) return about(state, entry, warning(diagnosis.cause, cause), lines);
  return about(state, entry, error, error.message.includes(diagnosis.message) ? lines : [cause, ...lines]);
}

/** The slowest steps of a long chain, still in the order in which they ran. */
function chainLines(state: RunState, { criticalPath, durationMs: totalMs }: RunFinished, style: Style): string[] {
  if (totalMs < CHAIN_FROM_MS) return [];
  const slowest = new Set(criticalPath.toSorted((a, b) => b.durationMs - a.durationMs).slice(0, CHAIN_SHOWN));
  const shown = criticalPath.filter((step) => slowest.has(step));
  if (shown.length === 0) return [];
  const width = columnWidth(shown.map(({ durationMs }) => duration(durationMs)));
  const cut = criticalPath.length - shown.length;
  return [
    'The chain that set the total time:',
    ...shown.map(
      ({ stack, resource, durationMs }) =>
        `  ${style.dim(duration(durationMs).padStart(width))}  ${resourceLabel(state, stack, resource)}`,
    ),
    ...(cut > 0 ? [style.dim(`  … and ${counted(cut, 'quicker step')}`)] : []),
  ];
}

function outcomeLine(state: RunState, now: number, style: Style): string {
  const { finished, counts, plans, startedAt = now } = state;
  const summary = finished?.summary ?? summarize(entriesWith(state, 'succeeded').map(({ step }) => step));
  const some = (count: number, word: string): string[] => (count > 0 ? [`${count} ${word}`] : []);
  const actions = ['create', 'update', 'replace', 'delete', 'run', 'forget'] as const;
  const groups = [
    actions.flatMap((action) => some(summary[action], VERBS[action].done)),
    some(summary.unchanged, 'unchanged'),
    [
      ...some(finished?.failed ?? counts.failed, 'failed').map(style.red),
      ...some(finished?.skipped ?? counts.skipped, 'skipped'),
      ...some(counts.cancelled + counts.running, 'unfinished'),
      ...some(finished?.outcome === 'succeeded' ? 0 : counts.pending, 'not started'),
    ],
  ];
  const tally = groups.flatMap((group) => (group.length > 0 ? [group.join(', ')] : [])).join('; ');
  const { words, colour } = finished ? OUTCOMES[finished.outcome] : { ...OUTCOMES.failed, words: 'stopped after' };
  const operation = finished?.rollback ? 'Rollback' : plans[0]?.operation === 'destroy' ? 'Destroy' : 'Apply';
  const lead = `${operation} ${words} ${duration(finished?.durationMs ?? now - startedAt)}:`;
  return `${style.bold(style[colour](lead))} ${tally || 'nothing to do'}.`;
}

/** The chain that set the total time, then the counts. `now` dates a run that never reported its end. */
export function outcomeText(state: RunState, now: number, style: Style): string {
  const chain = state.finished ? chainLines(state, state.finished, style) : [];
  return [chain, [outcomeLine(state, now, style)]].map(joinLines).filter(Boolean).join('\n');
}
