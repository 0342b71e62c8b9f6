import type { Trace } from '../base/trace.js';
import { safeText } from './safe-text.js';

/** Helm is given `--api-versions` a hundred times. */
const REPEATED_FLAG = /(--[\w-]+=)\S+(?: \1\S+){9,}/g;

/** One line of `--verbose`. */
export function traceLine(entry: Trace): string {
  const duration = `${Math.round(entry.durationMs)} ms`;
  return `${entry.type.padEnd(7)} ${duration.padStart(8)}  ${safeText(describe(entry))}\n`;
}

function describe(entry: Trace): string {
  if (entry.type === 'stage') return entry.name;
  const words = entry.type === 'request' ? [entry.method, entry.url] : entry.command;
  return `${words.join(' ').replace(REPEATED_FLAG, '$1…')} → ${entry.outcome}`;
}
