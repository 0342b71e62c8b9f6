import { idMatcher } from '../kube/match-id.js';
import { type Diagnostic, problem } from '../model/diagnostic.js';
import type { Plan } from '../model/plan.js';
import type { Work } from '../model/work.js';
import type { Consents } from './options.js';

/** The work without the consents that the user has given. */
export function withConsents(work: Work, { allowReplace, allowDataLoss }: Consents): Work {
  const match = idMatcher(new Set(work.consents.map(({ resource }) => resource)));
  const named = typeof allowDataLoss === 'object' ? allowDataLoss.map((typed) => match(typed)) : [];
  const losable = new Set(named.flatMap((found) => (found.type === 'found' ? found.id : [])));
  const consents = work.consents.filter(({ flag, resource }) =>
    flag === 'allow-replace' ? !allowReplace : allowDataLoss !== true && !losable.has(resource),
  );
  return { ...work, consents };
}

export function missingConsents(work: Work, severity: Diagnostic['severity']): Diagnostic[] {
  return work.consents.map(({ diagnostic }) => ({ ...diagnostic, severity }));
}

/** An error for each of these ids from `--allow-data-loss` that names no object of the plans. */
export function strayConsents(plans: readonly Plan[], ids: Consents['allowDataLoss']): Diagnostic[] {
  if (typeof ids !== 'object' || ids.length === 0) return [];
  const match = idMatcher(new Set(plans.flatMap(({ steps }) => steps.map(({ resource }) => resource))));
  return ids
    .filter((typed) => match(typed).type === 'none')
    .map((typed) =>
      problem('unknown-object', `--allow-data-loss ${typed} names no object of this plan`, {
        hint: 'give ids as --allow-data-loss=Kind/namespace/name; to agree to every delete, put the flag last',
      }),
    );
}
