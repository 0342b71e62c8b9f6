import { type Diagnostic, problem } from '../model/diagnostic.js';
import { BY_WATCH } from '../record/history.js';
import { missingConsents } from '../workflow/consents.js';
import type { Planned } from './repair.js';
import { leftToAPerson } from './repairs.js';
import type { Snapshot } from './sources.js';

/** Why a watcher must not apply new input by itself. `isFirst` says that it has accepted none since it took the lead. */
export function objections(planned: Planned, snapshot: Snapshot, isFirst: boolean): Diagnostic[] {
  return [
    ...missingConsents(planned.proposal.work, 'error').map(leftToAPerson),
    ...newPasswords(planned, snapshot),
    ...(isFirst ? staleCheckout(planned, snapshot) : []),
  ];
}

function newPasswords({ proposal, record }: Planned, { warnings }: Snapshot): Diagnostic[] {
  if (!record?.installed || !warnings.some(({ code }) => code === 'chart-unstable')) return [];
  const hint = 'set the value in the chart, or name the field in kplan.dev/ignore-fields';
  return proposal.work.plan.steps
    .filter(({ action, resource }) => action !== 'create' && action !== 'keep' && resource.startsWith('Secret/'))
    .filter(({ changes }) => changes.length > 0)
    .map(({ resource }) =>
      problem('chart-unstable', 'a chart renders differently each time, so a watcher does not change this Secret', {
        resource,
        hint,
      }),
    );
}

/** Each replica has its own checkout, and that of a new leader may lag behind what the last one applied. */
function staleCheckout({ proposal, record }: Planned, { commit }: Snapshot): Diagnostic[] {
  const last = record?.revisions.at(-1);
  const earlier = record?.revisions.findLast((revision) => revision.commit === commit);
  if (!commit || commit.endsWith('+') || !earlier || earlier === last || last?.description !== BY_WATCH) return [];
  const message = `the sources are at the commit of revision ${earlier.number}, and a watcher has since applied revision ${last.number}`;
  const hint = 'it goes on once the sources change; to go back on purpose, use `kplan rollback` or `kplan apply`';
  return [problem('stale-checkout', message, { stack: proposal.work.stack.name, hint })];
}
