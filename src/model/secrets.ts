import { type JsonObject, objectAt } from './json.js';
import { MASK } from './plan.js';

export type Redact = (text: string) => string;

/** Shorter values, such as `1` or `yes`, are in any text by chance, and masking them would give them away. */
const SHORTEST_VALUE = 4;
const SHORTEST_LINE = 8;

export function isSecret(object: JsonObject): boolean {
  return object.kind === 'Secret' && object.apiVersion === 'v1';
}

/** Masks the values of these Secrets in text from the cluster: errors, warnings, events and logs. */
export function redactor(objects: readonly JsonObject[]): Redact {
  let spellings: string[] | undefined;
  return (text) => {
    spellings ??= [...new Set(objects.filter(isSecret).flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
    return spellings.reduce(
      (masked, value) => (value.length > masked.length ? masked : masked.replaceAll(value, MASK)),
      text,
    );
  };
}

function spellingsOf(secret: JsonObject): string[] {
  return Object.values(objectAt(secret, 'data')).flatMap((encoded) => {
    if (typeof encoded !== 'string') return [];
    const plain = Buffer.from(encoded, 'base64').toString().trim();
    if (plain.length < SHORTEST_VALUE) return [];
    const lines = plain.split('\n').map((line) => line.trim());
    return [
      encoded,
      plain,
      JSON.stringify(plain).slice(1, -1),
      ...lines.filter(({ length }) => length >= SHORTEST_LINE),
    ];
  });
}
