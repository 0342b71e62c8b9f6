import { type Diagnostic, problem } from '../model/diagnostic.js';
import type { Decision } from '../plan/decision.js';
import { BY_WATCH } from '../record/history.js';
import type { DraftedStack } from '../workflow/stacks/plan.js';
import type { Snapshot } from './sources.js';

/** Why a watcher must not apply new input by itself. `isFirst` says that it has accepted none since it took the lead. */
export function objections(stack: DraftedStack, snapshot: Snapshot, isFirst: boolean): Diagnostic[] {
  return [
    ...stack.draft.decisions.flatMap(leftToAPerson),
    ...newPasswords(stack),
    ...(isFirst ? staleCheckout(stack, snapshot) : []),
  ];
}

/** An error for each consent that a decision needs. */
export function leftToAPerson({ consents = [] }: Decision): Diagnostic[] {
  return consents.map(({ diagnostic }) => ({
    ...diagnostic,
    hint: `watch never does this by itself, so it takes a \`kplan apply\` of the same stack: ${diagnostic.hint}`,
  }));
}

function newPasswords({ draft }: DraftedStack): Diagnostic[] {
  const hint = 'set the value in the chart, name the field in kplan.dev/ignore-fields, or run `kplan apply`';
  return draft.decisions
    .filter(({ resource, changes }) => resource.startsWith('Secret/') && changes.some(({ generated }) => generated))
    .map(({ resource }) =>
      problem('chart-unstable', 'its chart would make a value anew, so a watcher does not change this Secret', {
        resource,
        hint,
      }),
    );
}

/** Each replica has its own checkout, and that of a new leader may lag behind what the last one applied. */
function staleCheckout({ key, record }: DraftedStack, { commit }: Snapshot): Diagnostic[] {
  const last = record.revisions.at(-1);
  const earlier = record.revisions.findLast((revision) => revision.commit === commit);
  if (!commit || commit.endsWith('+') || !earlier || earlier === last || last?.description !== BY_WATCH) return [];
  const message = `the sources are at the commit of revision ${earlier.number}, and a watcher has since applied revision ${last.number}`;
  const hint = 'it goes on once this checkout is brought up to date; to go back on purpose, revert the later commits';
  return [problem('stale-checkout', message, { stack: key.name, hint })];
}
