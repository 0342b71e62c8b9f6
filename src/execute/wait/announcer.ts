const MOMENT_MS = 500;

/**
 * Passes on what a step waits for, a moment after it changes and as it stands by then. Nearly every write is followed
 * by a few states that last for milliseconds, and nobody needs to hear of those.
 */
export function announcer(say: (message: string) => void, signal: AbortSignal): (message: string) => void {
  let said: string | undefined;
  let latest = '';
  let timer: NodeJS.Timeout | undefined;
  const speak = (): void => {
    timer = undefined;
    if (signal.aborted || latest === said) return;
    said = latest;
    say(latest);
  };
  return (message) => {
    latest = message;
    if (message !== said && !timer) timer = setTimeout(speak, MOMENT_MS).unref();
  };
}
