import { readDirectives } from '../../annotations/index.js';
import { groupBy } from '../../base/collections.js';
import type { JsonObject } from '../../base/json.js';
import { objectAt, objectsAt, textAt } from '../../base/json.js';
import { appendKey } from '../../kube/field-path.js';
import { NO_DIRECTIVES } from '../../model/directives.js';
import { mergeLocally } from '../../ownership/merge.js';
import { isPerson } from '../../ownership/people.js';
import { diff } from './diff.js';

/** Fields that one person has added to an object, and that its manifest lacks. */
export interface HandEdit {
  readonly manager: string;
  /** Of that manager's latest write to the object. */
  readonly at?: string;
  readonly paths: readonly string[];
}

/** What kubectl notes for itself. */
const BOOKKEEPING = ['kubernetes.io/change-cause', 'kubectl.kubernetes.io/last-applied-configuration'];

/** The entries of `managedFields` that stand for people's edits, `kubectl scale` among them. */
export function writesByHand(live: JsonObject): JsonObject[] {
  return objectsAt(live, 'metadata', 'managedFields').filter(
    ({ manager, subresource }) => isPerson(String(manager)) && (!subresource || subresource === 'scale'),
  );
}

/** An apply leaves these, since they are not kplan's. They are found from `managedFields`, with no request. */
export function handEdits(live: JsonObject, body: JsonObject, leave: readonly string[]): HandEdit[] {
  const entries = writesByHand(live);
  if (entries.length === 0) return [];
  const spare = [...leave, ...notEdits(live)];
  const applied = mergeLocally(live, body, { drops: [] }).object;
  return [...groupBy(entries, ({ manager }) => String(manager))].flatMap(([manager, own]) => {
    const reverted = mergeLocally(live, body, { drops: [manager], spare }).object;
    const paths = diff(applied, reverted).map(({ change }) => change.path);
    const times = own.flatMap((entry) => textAt(entry, 'time') ?? []);
    return paths.length > 0 ? { manager, at: times.sort().at(-1), paths } : [];
  });
}

/** The paths of the marks that speak to kplan or another tool, such as keep. Reverting one would undo its purpose. */
export function notEdits(live: JsonObject): string[] {
  return ['labels', 'annotations'].flatMap((field) =>
    Object.entries(objectAt(live, 'metadata', field)).flatMap(([key, value]) => {
      const { directives } = readDirectives({ metadata: { [field]: { [key]: value } } }, () => ({ file: '', line: 0 }));
      return directives !== NO_DIRECTIVES || BOOKKEEPING.includes(key) ? appendKey(`metadata.${field}`, key) : [];
    }),
  );
}
