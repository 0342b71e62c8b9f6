import { compareText } from '../base/collections.js';
import { type JsonObject, objectsAt, textAt } from '../base/json.js';
import { type Diagnostic, warning } from '../model/diagnostic.js';
import type { Step } from '../model/plan.js';
import { MANAGER } from '../ownership/marks.js';
import { isTriggered } from '../workflow/amend.js';
import { type Backlog, LONGEST_DELAY_MS, LONGEST_JOB_DELAY_MS } from './backlog.js';
import { type Emit, keyOf, splitKey } from './options.js';
import { differences, isJob, type Planned, restorations } from './repair.js';
import type { Findings } from './reporter.js';
import type { Ended, Runs } from './runs.js';

/** After a race, for the other side to finish. */
export const AGAIN_MS = 250;

/** Decides which drift is repaired now, and what becomes of a repair that did not work. */
export class Mender {
  readonly #backlog: Backlog;
  readonly #findings: Findings;
  readonly #runs: Runs;
  readonly #emit: Emit;

  constructor(backlog: Backlog, findings: Findings, runs: Runs, emit: Emit) {
    this.#backlog = backlog;
    this.#findings = findings;
    this.#runs = runs;
    this.#emit = emit;
  }

  /** Reports what the plans show. With `suspects` they are narrowed, and speak only for those and their own steps. */
  report(all: readonly Planned[], suspects?: Iterable<string>): void {
    const drifting = new Set<string>();
    const covered = new Set(suspects);
    for (const planned of all) {
      const { stack, steps } = planned.proposal.work.plan;
      for (const { resource } of steps) covered.add(keyOf(stack, resource));
      for (const step of differences(planned)) {
        drifting.add(keyOf(stack, step.resource));
        if (!this.#runs.wasBusy(keyOf(stack, step.resource))) this.#findings.found(stack, step);
      }
    }
    for (const key of [...covered].filter((one) => !drifting.has(one))) {
      this.#findings.clear(key);
      this.#backlog.settled(key);
    }
    if (!suspects) this.#findings.clearAllBut(drifting);
  }

  /** The keys of the steps to carry out. A Job that failed is among them only if `mayRerun` says that it is time. */
  choose(all: readonly Planned[], mayRerun: (key: string) => boolean): Set<string> {
    const chosen = all.flatMap((planned) => {
      const { work, live } = planned.proposal;
      return restorations(planned).flatMap((step) => {
        const key = keyOf(work.stack.name, step.resource);
        if (this.#runs.wasBusy(key) || this.#backlog.isWaiting(key)) return [];
        if (isJob(planned, step) && step.action !== 'update' && !isTriggered(step) && !mayRerun(key)) return [];
        const consents = work.consents.filter(({ resource }) => resource === step.resource);
        this.#findings.say(consents.map(({ diagnostic }) => leftToAPerson(diagnostic)));
        if (consents.length > 0) return [];
        const delayMs = this.#backlog.contest(key);
        if (delayMs === undefined) return key;
        const diagnostic = fight(step, live.get(step.resource), delayMs);
        this.#emit({ type: 'diagnostic', diagnostic }, work.stack.name);
        return [];
      });
    });
    return new Set(chosen);
  }

  /** Whether the watcher has just put the object back, so that it is unhealthy only because it is still starting. */
  isComingBack(key: string): boolean {
    return this.#runs.wasBusy(key) || this.#backlog.wasJustRepaired(key);
  }

  ended(chosen: ReadonlySet<string>, { outcome, done, jobFailed }: Ended): void {
    for (const key of chosen) {
      if (done.has(key)) this.#backlog.repaired(key);
      else if (outcome === 'again') this.#backlog.postpone(key, AGAIN_MS);
    }
    if (outcome === 'failed')
      this.failed(
        [...chosen].filter((key) => !done.has(key)),
        jobFailed,
      );
  }

  failed(keys: readonly string[], jobFailed = false): void {
    for (const key of keys) {
      const [stack, resource] = splitKey(key);
      const delayMs = this.#backlog.failed(key, jobFailed ? LONGEST_JOB_DELAY_MS : LONGEST_DELAY_MS);
      this.#emit({ type: 'watch.retrying', resource, delayMs }, stack);
    }
  }
}

export function leftToAPerson(consent: Diagnostic): Diagnostic {
  return { ...consent, hint: `watch never does this by itself; with \`kplan apply\`, ${consent.hint}` };
}

function fight({ resource, source, action, changes }: Step, live: JsonObject | undefined, delayMs: number): Diagnostic {
  const named = [...new Set(changes.flatMap(({ changedBy }) => changedBy ?? []))].join(', ');
  // Removing a field leaves no trace of who did it, so the latest to write is the best guess.
  const latest = objectsAt(live, 'metadata', 'managedFields')
    .filter(({ manager, subresource }) => manager !== MANAGER && subresource !== 'status')
    .sort((a, b) => compareText(textAt(a, 'time') ?? '', textAt(b, 'time') ?? ''))
    .at(-1);
  const rival = named || (latest ? `something, perhaps ${latest.manager},` : 'something');
  const deed = action === 'create' ? 'deleting it' : `changing ${changes[0]?.path ?? 'it'}`;
  return warning('fight', `${rival} keeps ${deed}, so the next repair waits ${delayMs / 1000}s`, {
    resource,
    source,
    hint: 'stop that, or leave the field to it with kplan.dev/ignore-fields',
  });
}
