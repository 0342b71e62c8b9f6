import type { Cause } from '../../model/health.js';
import type { Note } from './events.js';

/** One thing that is wrong, before the gravest is picked and worded as a Finding. */
export interface Fault {
  readonly cause: Cause;
  readonly message: string;
  readonly hopeless: boolean;
  readonly notes: readonly Note[];
  readonly pod?: string;
  readonly container?: string;
  readonly previousLog?: boolean;
}
