import type { RunEvent } from '../../model/event.js';
import { safeJson } from '../safe-text.js';

/** One event as one line. Like every view's result, it ends with a line break. */
export function eventJson({ type, at, stack, ...rest }: RunEvent): string {
  return `${safeJson({ formatVersion: 1, type, at, stack, ...rest })}\n`;
}
