/** What a word in a status says: all is well, work goes on, something is wrong, or it is stopped on purpose. */
type Sense = 'good' | 'busy' | 'bad' | 'paused';

const WORDS: Readonly<Record<Sense, string>> = {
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

let senses: Map<string, Sense> | undefined;

/** The words of `NotReady`, `HEALTH_OK` or `Cluster in healthy state`, in lower case. */
function wordsOf(text: string): string[] {
  const spaced = text.slice(0, MAX_TEXT).replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4');
  return spaced.toLowerCase().match(/[a-z]+/g) ?? [];
}

/** The sense of a phase, a condition's type or a reason. The gravest word decides, and a negation turns it round. */
export function senseOf(text: string): Sense | undefined {
  senses ??= new Map(
    Object.entries(WORDS).flatMap(([sense, words]) =>
      words.split(/\s+/).map((word) => [word, sense as Sense] as const),
    ),
  );
  const words = wordsOf(text);
  const found = new Set(words.map((word) => senses?.get(word)));
  const sense = (['bad', 'busy', 'paused', 'good'] as const).find((each) => found.has(each));
  if (!words.some((word) => NEGATIONS.includes(word))) return sense;
  // `NoErrors` and `NotPaused` say little; `NotReady`, `NotFound` and `NotAllowed` are faults.
  return sense === 'good' || (sense === undefined && words.includes('not')) ? 'bad' : undefined;
}
