import { readDirectives } from '../../../annotations/index.js';
import { groupBy } from '../../../base/collections.js';
import { isList, isObject, type Json, valueAt } from '../../../base/json.js';
import { appendKey } from '../../../kube/field-path.js';
import { type Diagnostic, warning } from '../../../model/diagnostic.js';
import { formatId, refOf } from '../../../model/id.js';
import type { Document } from '../../../model/resource.js';

const MOST_OBJECTS = 10;
const MOST_FIELDS = 5;

/** Compares two renderings of one chart. It names objects and fields, and never a value. */
export function checkStable(label: string, first: readonly Document[], second: readonly Document[]): Diagnostic[] {
  const others = groupBy(second, idOf);
  // Test hooks often have random names, and are never applied.
  const applied = first.filter(({ manifest, locate }) => readDirectives(manifest, locate).directives.mode !== 'skip');
  const details = applied.flatMap((document) => {
    const other = others.get(idOf(document))?.shift();
    const fields = other ? differences(document.manifest, other.manifest, '') : ['metadata.name'];
    if (fields.length === 0) return [];
    return { resource: idOf(document), source: document.source, text: abridge(fields, MOST_FIELDS).join(', ') };
  });
  if (details.length === 0) return [];
  const more = details.length > MOST_OBJECTS ? [{ text: `and ${details.length - MOST_OBJECTS} more objects` }] : [];
  return [
    warning('chart-unstable', `the chart ${label} renders differently each time, so every plan will change it`, {
      details: [...details.slice(0, MOST_OBJECTS), ...more],
      hint: 'give these fields fixed values, or list them in kplan.dev/ignore-fields; a generated password is otherwise replaced by each apply',
    }),
  ];
}

function idOf({ manifest }: Document): string {
  return formatId(refOf(manifest));
}

function differences(a: Json | undefined, b: Json | undefined, path: string): string[] {
  if (isList(a) && isList(b) && a.length === b.length) {
    return a.flatMap((item, index) => differences(item, b[index], `${path}[${index}]`));
  }
  if (!isObject(a) || !isObject(b)) return a === b ? [] : [path];
  const keys = [...new Set([...Object.keys(a), ...Object.keys(b)])];
  return keys.flatMap((key) => differences(valueAt(a, key), valueAt(b, key), appendKey(path, key)));
}

function abridge(items: readonly string[], most: number): readonly string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}
