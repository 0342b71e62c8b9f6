import { type Diagnostic, problem } from '../model/diagnostic.js';
import { idMatcher } from '../model/match-id.js';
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

/** A word after `--allow-data-loss` that names no object may have been meant as a path or a revision. */
export function strayConsents(plans: readonly Plan[], { allowDataLoss }: Consents): Diagnostic[] {
  if (typeof allowDataLoss !== 'object' || allowDataLoss.length === 0) return [];
  const matchers = plans.map(({ steps }) => idMatcher(new Set(steps.map(({ resource }) => resource))));
  return allowDataLoss
    .filter((typed) => matchers.every((match) => match(typed).type !== 'found'))
    .map((typed) =>
      problem('unknown-object', `--allow-data-loss ${typed} names no single object of this plan`, {
        hint: 'write an id as Kind/namespace/name; to agree to every delete, put the flag last',
      }),
    );
}
