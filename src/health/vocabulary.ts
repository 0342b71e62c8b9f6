import { memoize } from '../base/collections.js';

/** What a word in a status says: all is well, work goes on, something is wrong, or it is stopped on purpose. */
type Meaning = 'good' | 'busy' | 'bad' | 'paused';

const WORDS: Readonly<Record<Meaning, string>> = {
  good: `accepted active admitted applied attached available bound complete completed configured connected created
    deployed done established exists finished green healthy initialized installed issued launched ok online operational passed
    programmed provisioned ready reconciled registered resolved running scheduled succeeded success successful
    successfully synced synchronized valid`,
  busy: `applying awaiting bootstrapping building configuring creating deleting deploying expanding init initializing installing issuing
    launching migrating partial partially pending preparing processing progress progressing provisioning queued reconciling
    recovering restarting restoring resuming retrying rolling scaling scheduling setting starting stopping submitted
    syncing terminating updating upgrading wait waiting`,
  bad: `aborted backoff conflict conflicted crash critical degraded denied disconnected down err error errored errors
    exceeded expired fail failed failing failure fatal invalid lost mismatch missing offline orphan red rejected
    stalled timeout unavailable unhealthy unknown unreachable unready unschedulable`,
  paused: 'halted hibernated hibernation paused stopped suspended',
};

const NEGATIONS = ['not', 'no', 'non'];
const MAX_TEXT = 200;

const wordsMeaning = memoize((meaning: Meaning) => new Set(WORDS[meaning].split(/\s+/)));

/** The words of `NotReady`, `HEALTH_OK` or `Cluster in healthy state`, in lower case. */
function wordsOf(text: string): string[] {
  const spaced = text.slice(0, MAX_TEXT).replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4');
  return spaced.toLowerCase().match(/[a-z]+/g) ?? [];
}

/** The meaning of a phase, a condition's type or a reason. The worst word decides, and a negation inverts it. */
export function meaningOf(text: string): Meaning | undefined {
  const words = wordsOf(text);
  const isSaid = (meaning: Meaning): boolean => words.some((word) => wordsMeaning(meaning).has(word));
  const meaning = (['bad', 'busy', 'paused', 'good'] as const).find(isSaid);
  if (!words.some((word) => NEGATIONS.includes(word))) return meaning;
  // `NoErrors` and `NotPaused` say little; `NotReady`, `NotFound` and `NotAllowed` are faults.
  return meaning === 'good' || (meaning === undefined && words.includes('not')) ? 'bad' : undefined;
}
