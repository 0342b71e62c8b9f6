import { type Diagnostic, warning } from '../model/diagnostic.js';
import type { WatchEvent } from '../model/event.js';
import { DRIFT_NOTE } from '../model/plan.js';
import { formatDiagnostics } from './diagnostics.js';
import { shortTime } from './history.js';
import { clip, counted, joinLines } from './layout.js';
import { changeLines } from './plan/change.js';
import { ACTIONS } from './plan/outline.js';
import type { PlainOutput } from './progress/plain.js';
import { duration, evidence } from './progress/wording.js';
import { safeText } from './safe-text.js';
import type { Style } from './style.js';

const LONGEST_LINE = 400;
const CHANGE_LINES_SHOWN = 20;

type Line = readonly [colour: keyof Style, word: string, ...parts: (string | undefined)[]];

function lineOf(event: WatchEvent): Line | undefined {
  switch (event.type) {
    case 'watch.started':
      return ['bold', event.heal ? 'healing' : 'watching', `${event.context} (${event.server})`];
    case 'watch.standby':
      return ['cyan', 'standby', `the leader is ${event.holder}`];
    case 'watch.paused':
      return ['cyan', 'paused', `while ${event.holder} works on it`];
    case 'watch.synced':
      return ['green', 'in sync', counted(event.objectCount, 'object')];
    case 'watch.retrying':
      return ['yellow', 'retry', event.resource, `in ${duration(event.delayMs)}`];
    case 'watch.stopped':
      return ['dim', 'stopped'];
    case 'drift.found': {
      const notes = event.notes.filter((note) => note !== DRIFT_NOTE);
      return ['yellow', 'drift', event.resource, [`to ${event.action}`, ...notes].join('; ')];
    }
    case 'drift.cleared':
      return ['green', 'in sync', event.resource];
    case 'step.waiting':
      return ['cyan', 'waiting', event.resource, event.message];
    case 'step.retrying':
      return ['yellow', 'waiting', event.resource, `retry ${event.attempt}: ${event.reason}`];
    case 'step.skipped':
      return event.action === 'keep' ? undefined : ['yellow', 'skipped', event.resource, `${event.because} failed`];
    case 'step.succeeded':
      if (event.action === 'keep' || event.action === 'await') return undefined;
      return [ACTIONS[event.action].colour, ACTIONS[event.action].done, event.resource, event.message];
    default:
      return undefined;
  }
}

function problemOf(event: WatchEvent): Diagnostic | undefined {
  if (event.type === 'diagnostic') return event.diagnostic;
  if (event.type !== 'step.failed' && event.type !== 'step.diagnosed') return undefined;
  const { resource, diagnosis, holdsUp } = event;
  const details = evidence(diagnosis, holdsUp).map((text) => ({ text }));
  if (event.type === 'step.diagnosed')
    return warning(event.diagnosis.cause, event.diagnosis.message, { resource, details });
  const cause = diagnosis ? [{ text: diagnosis.message }] : [];
  return { ...event.error, details: [...(event.error.details ?? []), ...cause, ...details] };
}

/** A line, with its time and its stack, for each thing that happens. */
export function watchLog({ out, err, style }: PlainOutput): (event: WatchEvent) => void {
  let lastWritten: string | undefined;
  return (event) => {
    const lead = style.dim(`${shortTime(event.at)}${event.stack && ` [${safeText(event.stack)}]`}`);
    const problem = problemOf(event);
    if (problem) return err(`${lead} ${formatDiagnostics([problem], style)}`);
    // The line for a repair already says that its drift is gone.
    if (event.type === 'drift.cleared' && event.resource === lastWritten) return;
    lastWritten = event.type === 'step.succeeded' ? event.resource : undefined;
    const line = lineOf(event);
    if (!line) return;
    const [colour, word, ...parts] = line;
    const text = safeText(clip(parts.filter(Boolean).join('  '), LONGEST_LINE));
    const changes = event.type === 'drift.found' ? event.changes.flatMap((change) => changeLines(change, style)) : [];
    const cut = changes.length - CHANGE_LINES_SHOWN;
    const shown = cut > 1 ? [...changes.slice(0, CHANGE_LINES_SHOWN), `… and ${counted(cut, 'more line')}`] : changes;
    const head = `${lead} ${style[colour](word.padEnd(8))} ${text}`.trimEnd();
    out(joinLines([head, ...shown.map((change) => `    ${change}`)]));
  };
}
