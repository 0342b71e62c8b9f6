import type { Diagnostic } from '../model/diagnostic.js';
import { idMatcher } from '../model/match-id.js';
import type { Consent, Work } from '../model/work.js';
import type { Consents } from './options.js';

/** The work without the consents that the user has given. */
export function withConsents(work: Work, { allowReplace, allowDataLoss }: Consents): Work {
  const match = idMatcher(new Set(work.consents.map(({ resource }) => resource)));
  const named = typeof allowDataLoss === 'object' ? allowDataLoss.map((typed) => match(typed)) : [];
  const losable = new Set(named.flatMap((found) => (found.type === 'found' ? found.id : [])));
  const consents = work.consents.filter(({ flag, resource }) =>
    flag === 'allow-replace' ? !allowReplace : allowDataLoss !== true && !losable.has(resource),
  );
  const idle =
    typeof allowDataLoss === 'object' ? allowDataLoss.filter((_, index) => named[index]?.type !== 'found') : [];
  const details = idle.map((typed) => ({ text: `--allow-data-loss ${typed} names no single delete of this plan` }));
  const explain = (consent: Consent): Consent =>
    consent.flag === 'allow-data-loss' && details.length > 0
      ? {
          ...consent,
          diagnostic: { ...consent.diagnostic, details: [...(consent.diagnostic.details ?? []), ...details] },
        }
      : consent;
  return { ...work, consents: consents.map(explain) };
}

export function missingConsents(work: Work, severity: Diagnostic['severity']): Diagnostic[] {
  return work.consents.map(({ diagnostic }) => ({ ...diagnostic, severity }));
}
