import type { Json } from '../../../base/json.js';

/** Where Helm quotes the values of a chart or of a subchart, which it has read and kplan has not. */
export const CHART_VALUES: readonly RegExp[] = [
  /(?<=with non table for \S+ \().*(?=\))/g,
  /(?<=Ignoring non-table value \().*(?=\))/g,
];

const SECRET_KEY = /pass|pwd|secret|token|key|credential|auth/i;
/** Such as `standalone`, `Always` or `8080`. An error about a setting is of no use without it. */
const SETTING = /^(?:[A-Z]?[a-z]{1,11}|\d{1,5})$/;

/** A chart that fails does not show which of its values were bound for a Secret, so all count but the plainest. */
export function possibleSecrets(value: Json | undefined, path = ''): string[] {
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([key, inner]) => possibleSecrets(inner, `${path}.${key}`));
  if (value === undefined || value === null || typeof value === 'boolean') return [];
  return SECRET_KEY.test(path) || !SETTING.test(String(value)) ? [String(value)] : [];
}
