import type { Host } from '../model/host.js';

/** What the sandbox needs from `process`. */
export interface System {
  readonly env: Host['env'];
  readonly kill: (pid: number, signal: NodeJS.Signals) => void;
  /** Takes one line of progress, for a person. */
  readonly report: (line: string) => void;
}
