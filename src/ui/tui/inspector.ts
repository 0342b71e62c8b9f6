import { messageOf } from '../../model/diagnostic.js';
import type { Inspect } from '../../model/health.js';
import type { StepEntry } from '../progress/state.js';
import type { InspectionResult } from './view-state.js';

/** An object must stay selected this long to be inspected, so that scrolling or a fast run sends no requests. */
const DEBOUNCE_MS = 300;
const REFRESH_MS = 2000;

/** Returns a function that sets the step whose events and logs are polled, or none. A late reply for another is dropped. */
export function inspector(
  inspect: Inspect,
  onResult: (inspected: InspectionResult) => void,
): (entry: StepEntry | undefined) => void {
  let watch: { readonly entry: StepEntry; timer?: NodeJS.Timeout } | undefined;

  const poll = async (own: NonNullable<typeof watch>): Promise<void> => {
    const { entry } = own;
    let inspected: InspectionResult;
    try {
      inspected = { entry, inspection: await inspect(entry.stack, entry.step.resource) };
    } catch (error) {
      inspected = { entry, error: messageOf(error) };
    }
    if (watch !== own) return;
    own.timer = setTimeout(poll, REFRESH_MS, own);
    onResult(inspected);
  };

  return (entry) => {
    if (entry === watch?.entry) return;
    clearTimeout(watch?.timer);
    watch = entry && { entry };
    if (watch) watch.timer = setTimeout(poll, DEBOUNCE_MS, watch);
  };
}
