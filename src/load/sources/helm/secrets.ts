import type { Json, JsonObject } from '../../../base/json.js';
import { objectAt, textAt } from '../../../base/json.js';
import { isSecret } from '../../../kube/secrets.js';
import type { RenderedObject } from '../../../model/release.js';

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

/** A key that names a password, and not the Secret or the key that holds one. */
const PASSWORD_KEY = /(?:pass(?:word|phrase)?|pwd|token|(?:api|access|secret|private)_?key)$/i;

/** Notes are meant to be read, so of the values only these count, beside what went into a Secret. */
export function passwordsIn(value: Json | undefined, key = ''): string[] {
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([inner, member]) => passwordsIn(member, inner));
  return (typeof value === 'string' || typeof value === 'number') && PASSWORD_KEY.test(key) ? [String(value)] : [];
}

/** The plain values of an object, if it is a Secret. */
export function valuesOf(object: JsonObject): string[] {
  if (!isSecret(object)) return [];
  const encoded = Object.values(objectAt(object, 'data')).map((value) =>
    Buffer.from(String(value), 'base64').toString(),
  );
  return [...encoded, ...Object.values(objectAt(object, 'stringData')).map(String)];
}

/** What looks random in a Secret's generated fields, since a password may be only a part of one, such as a URL. */
export function generatedWords({ manifest, generated = [] }: RenderedObject): string[] {
  const texts = (isSecret(manifest) ? generated : []).map((path) =>
    Buffer.from(textAt(manifest, ...path) ?? '', path[0] === 'data' ? 'base64' : 'utf8').toString(),
  );
  return texts.flatMap((text) => text.match(/[A-Za-z\d]{8,}/g) ?? []).filter((word) => /.[A-Z\d]/.test(word));
}
