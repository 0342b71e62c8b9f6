import type { Dependency } from '../../model/dependency.js';
import { sourceJson } from '../json-document.js';
import { safeText } from '../safe-text.js';

/** `service: env DB_HOST`, as safe text. A reason that already starts with its rule stands alone. */
export function edgeLabel({ rule, reason }: Dependency): string {
  return safeText(reason.startsWith(rule) ? reason : `${rule}: ${reason}`);
}

export function edgeJson({ dependent, prerequisite, rule, reason, strength, gate, source }: Dependency): object {
  return { dependent, prerequisite, rule, reason, strength, gate, source: sourceJson(source) };
}
