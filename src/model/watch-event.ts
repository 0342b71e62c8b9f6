import type { EventBody } from './event.js';
import type { Action, Change } from './plan.js';

/** What a watcher says besides the events of its runs. */
export type WatchBody =
  | EventBody
  /** It has read the sources, reached the clusters and, if it heals, become the leader. */
  | { readonly type: 'watch.started'; readonly context: string; readonly server: string; readonly heal: boolean }
  | { readonly type: 'watch.standby'; readonly holder: string }
  /** Nothing is written while `holder` works on the stack. */
  | { readonly type: 'watch.paused'; readonly holder: string }
  /** A full pass has found nothing to do. */
  | { readonly type: 'watch.synced'; readonly objectCount: number }
  | { readonly type: 'watch.retrying'; readonly delayMs: number; readonly resource?: string }
  /** It no longer follows the stacks: it was told to stop, lost its Lease, or starts again after an error. */
  | { readonly type: 'watch.stopped' }
  /** An object differs from the sources, whichever of the two has changed. */
  | {
      readonly type: 'drift.found';
      readonly resource: string;
      readonly action: Action;
      readonly changes: readonly Change[];
      readonly notes: readonly string[];
    }
  | { readonly type: 'drift.cleared'; readonly resource: string };

/** An event about the watcher as a whole has the names of all its stacks, joined with commas. */
export type WatchEvent = WatchBody & { readonly at: string; readonly stack: string };
