import { directivesOf } from '../../annotations/index.js';
import type { JsonObject } from '../../base/json.js';
import { definedKinds } from '../../ecosystems/index.js';
import { containersAmong, type KindsOf } from '../../kube/containment.js';
import { addressOf, uidOf } from '../../kube/objects.js';
import { explainRefusal } from '../../kube/refusal.js';
import type { Discovery } from '../../model/cluster.js';
import { warning } from '../../model/diagnostic.js';
import { formatKind, parseId } from '../../model/id.js';
import type { Entry } from '../../model/record.js';
import { describeDisowned, disowned, isRestored } from '../../ownership/owner.js';
import { type Decision, type Draft, forgotten, mapDecisions, untouched, writes } from '../decision.js';
import type { Note } from '../notes.js';
import { brokenGroup } from '../observe/kinds.js';
import { addressesOf, type LiveEntry } from '../observe/resources.js';
import type { Planning } from '../planning.js';
import { phasesOf } from './hooks.js';
import { isOneShot } from './jobs.js';
import { isLeaving } from './releases.js';
import { isHandedOver } from './uninstall.js';

const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'].map(
  (name) => `Namespace/${name}`,
);

/** A delete, which has yet to pass the gate, for each entry that no stack needs. One that is gone needs no step. */
export function decideRemovals(removed: readonly LiveEntry[], discovery: Discovery, planning: Planning): Decision[] {
  const { marks, settings, peers, reserved, report, redact } = planning;
  const { operation } = settings;
  const removals = removed.flatMap(
    ({ entry: recorded, live, error }): (Decision & { entry: Entry; live: JsonObject }) | [] => {
      const isTakenBack = settings.adopt === true && isRestored(live, recorded, marks);
      const entry: Entry = isTakenBack ? { ...recorded, uid: uidOf(live), origin: 'adopted' } : recorded;
      const { group } = parseId(entry.id);
      if (addressesOf(entry, discovery).length === 0 && discovery.brokenGroups.has(group))
        report(brokenGroup(group, { resource: entry.id }));
      for (const diagnostic of error ? explainRefusal(error, entry.id, {}, redact) : []) report(diagnostic);
      if (!live) return [];
      const address = addressOf(live);
      const notes: Note[] = operation === 'apply' ? [{ cause: 'not-in-input' }] : [];
      if (isTakenBack) notes.push({ cause: 'restored' });
      const task = { type: 'delete', address, uid: uidOf(live) ?? '', adoptedFrom: entry.adoptedFrom } as const;
      return { resource: entry.id, action: 'delete', phase: 'delete', changes: [], notes, address, live, entry, task };
    },
  );
  const needed = stillNeeded(removals, planning);

  return removals.map((removal) => {
    const { resource, address, live, entry } = removal;
    const keepsItsMarks = { type: 'forget', address } as const;
    const loss = disowned(live, entry, marks);
    // The gate says what becomes of one that is someone else's.
    if (loss && loss.cause !== 'restored') return removal;
    // The stack that now wants it puts its own marks on it.
    const heir = peers.objects.get(resource);
    // One that only shares it does not, and the gate leaves it for that one.
    if (heir?.resource.fromCrds) return removal;
    const movesTo = heir?.key.name;
    if (movesTo) return { ...forgotten(removal, { cause: 'moves', subject: movesTo }), movesTo, task: keepsItsMarks };
    const wantedBy = reserved.get(resource);
    // A destroy ends the record, so the object loses the stack's marks, and the other stack adopts it with no flag.
    if (wantedBy && operation === 'destroy')
      return forgotten(removal, { cause: 'defined-elsewhere', subject: wantedBy });
    if (wantedBy) return { ...untouched(removal, entry, { cause: 'reserved', subject: wantedBy }), phase: 'apply' };
    if (isDroppedHook(live, entry, planning)) {
      const notes: Note[] = isWork(live) ? [] : [{ cause: 'dropped-hook' }];
      return { ...untouched(removal, entry, ...notes), phase: 'apply' };
    }
    // No run of the release under its new owner writes an install hook, so that owner may never have an entry for it.
    if (entry.release && isHelmHook(live) && !isWork(live) && isHandedOver(entry.release, planning))
      return forgotten(removal, { cause: 'dropped-hook' });
    const note = needed.get(resource);
    return note ? forgotten(removal, note) : removal;
  });
}

/**
 * Charts rely on Helm leaving a hook's object when a later rendering lacks it: a Secret that is made only for an install,
 * say. It goes with its release. Without one, nothing tells when that is, so only a hook that has no more use is pruned.
 */
function isDroppedHook(live: JsonObject, { release }: Entry, planning: Planning): boolean {
  if (planning.settings.operation !== 'apply' || planning.settings.targets || !isHelmHook(live)) return false;
  return release ? !isLeaving(release, planning) : !isWork(live);
}

function isHelmHook(live: JsonObject): boolean {
  return Boolean(directivesOf(live).hook?.serial);
}

function isWork({ kind }: JsonObject): boolean {
  return kind === 'Job' || kind === 'Pod';
}

/** By id: why a Namespace or CRD that has left the input must stay all the same. */
function stillNeeded(removals: readonly Decision[], planning: Planning): Map<string, Note> {
  const { resources, peers, reserved, comingKinds, settings } = planning;
  const notes = new Map<string, Note>();
  if (removals.length === 0) return notes;
  const isApply = settings.operation === 'apply';
  // Where several causes hold, the last that is set is the one shown.
  for (const { name, namespace } of isApply || settings.targets ? peers.keys.toReversed() : [])
    notes.set(`Namespace/${namespace}`, { cause: 'holds-record', subject: name });
  // A kind that something else in the input defines does not depend on the object that leaves.
  const kindsOf: KindsOf = (live) => definedKinds(live).filter((kind) => !comingKinds.has(formatKind(kind)));
  const containersOf = containersAmong(removals, kindsOf);
  for (const id of [...reserved.keys(), ...peers.objects.keys(), ...(isApply ? resources.map(({ id }) => id) : [])])
    for (const { container } of containersOf({ resource: id }))
      notes.set(container.resource, { cause: 'still-needed', subject: id });
  for (const id of SYSTEM_NAMESPACES) notes.set(id, { cause: 'system-namespace' });
  return notes;
}

/** An object that its new stack will not write keeps this stack's marks, and so must keep its entry. */
export function cancelUnwrittenMoves(drafts: readonly Draft[]): Draft[] {
  const written = new Set(drafts.flatMap(({ decisions }) => decisions.filter(writes).map(({ resource }) => resource)));
  return mapDecisions(drafts, (decision) =>
    decision.movesTo && !written.has(decision.resource)
      ? { ...untouched(decision, decision.entry), phase: 'apply' }
      : decision,
  );
}

/** Whether another stack or tool has taken over objects of one that is destroyed. Its hooks would then harm those. */
export function isTakenOver(removed: readonly LiveEntry[], planning: Planning): boolean {
  const { settings, resources, reserved, marks, report } = planning;
  const hooks = resources.filter((hook) => settings.operation === 'destroy' && phasesOf(hook, 'destroy').length > 0);
  if (hooks.length === 0 || settings.targets) return false;
  // The hooks have moved with what they act on, as when the stack is renamed.
  const moved = hooks.find((hook) => isOneShot(hook) && reserved.has(hook.id));
  if (moved) {
    report(
      warning('hooks-skipped', `no destroy hook runs, since stack ${reserved.get(moved.id)} defines ${moved.id} too`),
    );
    return true;
  }
  for (const { entry, live } of removed) {
    const loss = live && !entry.fromCrds ? disowned(live, entry, marks) : undefined;
    if (loss?.cause !== 'taken-over') continue;
    report(warning('hooks-skipped', `no destroy hook runs, since ${entry.id} ${describeDisowned(loss)}`));
    return true;
  }
  return false;
}
