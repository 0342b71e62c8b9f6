import { messageOf } from '../../model/diagnostic.js';
import type { Inspect } from '../../model/health.js';
import type { StepEntry } from '../progress/state.js';
import type { InspectionResult } from './view-state.js';

/** An object must stay selected this long to be asked about, so that scrolling or a fast run sends no requests. */
const SETTLE_MS = 300;
const REFRESH_MS = 2000;

/** Returns a function that names the step to keep asking about, or none. A late answer about another is dropped. */
export function inspector(
  inspect: Inspect,
  onResult: (inspected: InspectionResult) => void,
): (entry: StepEntry | undefined) => void {
  let watch: { readonly entry: StepEntry; timer?: NodeJS.Timeout } | undefined;

  const ask = async (own: NonNullable<typeof watch>): Promise<void> => {
    const { entry } = own;
    let inspected: InspectionResult;
    try {
      inspected = { entry, inspection: await inspect(entry.stack, entry.step.resource) };
    } catch (error) {
      inspected = { entry, error: messageOf(error) };
    }
    if (watch !== own) return;
    own.timer = setTimeout(ask, REFRESH_MS, own);
    onResult(inspected);
  };

  return (entry) => {
    if (entry === watch?.entry) return;
    clearTimeout(watch?.timer);
    watch = entry && { entry };
    if (watch) watch.timer = setTimeout(ask, SETTLE_MS, watch);
  };
}
