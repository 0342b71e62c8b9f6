import type { Cause } from '../../model/health.js';
import type { KubeEvent } from './events.js';

/** One thing that is wrong, before the worst is picked and worded as a Finding. */
export interface Problem {
  readonly cause: Cause;
  readonly message: string;
  readonly hopeless: boolean;
  readonly events: readonly KubeEvent[];
  readonly pod?: string;
  readonly container?: string;
  readonly previousLog?: boolean;
}
