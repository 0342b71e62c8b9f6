// What becomes of the fields that an object has and its manifest lacks, when a former tool or a person set them.

import type { JsonObject } from '../../base/json.js';
import { objectAt } from '../../base/json.js';
import { locateFields, parseFieldPath } from '../../kube/field-path.js';
import { isKind } from '../../kube/kinds.js';
import { managersOf } from '../../kube/managed-fields.js';
import { matchesSelector } from '../../kube/objects.js';
import { podTemplates } from '../../kube/pod-spec.js';
import { isSecret } from '../../kube/secrets.js';
import { warning } from '../../model/diagnostic.js';
import type { Resource } from '../../model/resource.js';
import type { Rewrite } from '../../model/work.js';
import { predecessorsOf } from '../../ownership/adoption.js';
import { MANAGER } from '../../ownership/marks.js';
import { mergeLocally } from '../../ownership/merge.js';
import { marksWithin, toolOwner } from '../../ownership/owner.js';
import { shape } from '../../ownership/shape.js';
import type { Decision } from '../decision.js';
import { diff } from '../diff/diff.js';
import { handEdits, notEdits } from '../diff/hand-edits.js';
import type { LiveResource } from '../observe/resources.js';
import type { Planning } from '../planning.js';

/** Whose fields an update removes. A Secret that someone made by hand may hold the only copy of its values. */
export function rewriteFor(
  live: JsonObject,
  body: JsonObject,
  leave: readonly string[],
  takesOver: boolean,
  { settings }: Planning,
): Rewrite {
  const former = takesOver ? predecessorsOf(live) : [];
  const people = settings.revertEdits ? handEdits(live, body, leave).map(({ manager }) => manager) : [];
  const isHandMade =
    isSecret(live) && !settings.revertEdits && former.some((manager) => /^kubectl-(create|replace)$/.test(manager));
  const spare = [...leave, ...(people.length > 0 ? notEdits(live) : []), ...(isHandMade ? ['data'] : [])];
  return { drops: [...new Set([...former, ...people])], spare };
}

/** Says which fields a rewrite would have removed, and leaves. */
export function warnOfSpared(
  { id, source }: Resource,
  live: JsonObject,
  body: JsonObject,
  rewrite: Rewrite,
  leave: readonly string[],
  { report }: Planning,
): void {
  const [spared, bare] = [rewrite, { ...rewrite, spare: [...leave, ...notEdits(live)] }].map(
    (terms) => mergeLocally(live, body, terms).object,
  );
  const details = diff(spared ?? {}, bare ?? {}).map(({ change }) => ({ text: change.path }));
  const message = `these fields, which ${rewrite.drops.join(' or ')} set, are not in the manifest and stay`;
  const hint = 'add them to the manifest, so that a new object would get them too';
  if (details.length > 0) report(warning('field-stays', message, { resource: id, source, details, hint }));
}

/** Says what people have added to an object, unless the decision removes it. */
export function warnOfHandEdits(decision: Decision, { byId, marks, report }: Planning): void {
  const { resource, source, action, live, task, leave = [], entry } = decision;
  const manifest = byId.get(resource)?.manifest;
  if (
    !live ||
    !manifest ||
    !task ||
    (action !== 'keep' && action !== 'update') ||
    byId.get(resource)?.directives.mode !== 'apply'
  )
    return;
  const rewrite = task.type === 'write' ? task.rewrite : undefined;
  const isRemoved = (path: string): boolean =>
    decision.changes.some((change) => path.startsWith(change.path) && change.after === undefined);
  for (const { manager, at, paths } of handEdits(
    live,
    shape(manifest, { leave, carry: entry?.carry }, marks, live),
    leave,
  )) {
    const details = paths.filter((path) => !isRemoved(path)).map((text) => ({ text }));
    if (details.length === 0 || rewrite?.drops.includes(manager)) continue;
    const message = `has fields that are not in the manifest, added by ${manager}${at ? ` (last write ${at})` : ''}`;
    const hint =
      'they stay: add them to the manifest or to kplan.dev/ignore-fields, or remove all such fields with --revert-edits';
    report(warning('edited-by-hand', message, { resource, source, details, hint }));
  }
}

/**
 * By id, the paths of a former tool's marks that each object keeps, so that adopting it restarts nothing. A Service
 * keeps those of its selector only while all of its workloads have them, since it would not select the others' pods.
 */
export function carriedMarks(
  found: readonly LiveResource[],
  { entries }: Planning,
): (object: LiveResource) => string[] {
  const hasMarks = (service: LiveResource, paths: readonly string[]): boolean => {
    const selector = { matchLabels: objectAt(service.resource.manifest, 'spec', 'selector') };
    const keys = paths.map((path) => parseFieldPath(path).at(-1) ?? '');
    return found.every(({ resource, live = {} }) => {
      const isSelected =
        resource.ref.namespace === service.resource.ref.namespace &&
        podTemplates(resource.manifest).some(({ labels }) => matchesSelector(selector, labels));
      return !isSelected || keys.every((key) => podTemplates(live).some(({ labels }) => labels[key] !== undefined));
    });
  };
  return (object) => {
    const { resource, live } = object;
    const recorded = entries.get(resource.id)?.carry;
    const isFromTool = live !== undefined && toolOwner(live) !== undefined;
    const marks = live && (isFromTool || recorded) ? marksWithin(live, resource.manifest) : [];
    // A mark that kplan itself holds, and did not carry, has left the manifest.
    const isOurs = (path: string): boolean =>
      locateFields([path], live ?? {}).some((field) => managersOf(live ?? {}, field).includes(MANAGER));
    const paths = marks.filter((path) => recorded?.includes(path) || (isFromTool && !isOurs(path)));
    return paths.length > 0 && isKind(resource.ref, 'Service') && !hasMarks(object, paths) ? [] : paths;
  };
}
