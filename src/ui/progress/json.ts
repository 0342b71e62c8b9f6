import type { WatchEvent } from '../../model/event.js';
import { safeJson } from '../safe-text.js';

/** One event of a run or a watcher as one line. Like every view's result, it ends with a line break. */
export function eventJson({ type, at, stack, ...rest }: WatchEvent): string {
  return `${safeJson({ formatVersion: 1, type, at, stack, ...rest })}\n`;
}
