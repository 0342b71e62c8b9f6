import type { JsonObject } from '../../base/json.js';
import { definedKinds } from '../../ecosystems/index.js';
import { addressOf, uidOf } from '../../kube/objects.js';
import { explainRefusal } from '../../kube/refusal.js';
import type { Discovery } from '../../model/cluster.js';
import { warning } from '../../model/diagnostic.js';
import { formatKind, parseId } from '../../model/id.js';
import type { Entry } from '../../model/record.js';
import { keepGuard } from '../../ownership/keep.js';
import { disowned, TAKEN_OVER } from '../../ownership/marks.js';
import { type Decision, type Planning, writes } from '../decision.js';
import { brokenGroup } from '../observe/kinds.js';
import type { Observed } from '../observe/objects.js';
import { addressesOf } from '../observe/resources.js';
import { phasesOf } from './hooks.js';
import type { Draft } from './stack.js';

const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'].map(
  (name) => `Namespace/${name}`,
);

/** A delete, or a forget with its reason, for each entry that is no longer wanted. One that is gone needs neither. */
export function decideRemovals(
  entries: readonly Entry[],
  observed: Observed,
  discovery: Discovery,
  planning: Planning,
): Decision[] {
  const { marks, operation, neighbours, standing, report, redact } = planning;
  if (entries.length === 0) return [];
  const stillHolds = holdings(planning);
  return entries.flatMap((entry): Decision | [] => {
    const addresses = addressesOf(entry, discovery);
    const { group } = parseId(entry.id);
    if (addresses.length === 0 && discovery.brokenGroups.has(group)) report(brokenGroup(group, { resource: entry.id }));
    const { live, error } = addresses.map(observed).find((seen) => seen.live ?? seen.error) ?? {};
    for (const diagnostic of error ? explainRefusal(error, entry.id, {}, redact) : []) report(diagnostic);
    if (!live) return [];
    const address = addressOf(live);
    const notes = operation === 'apply' ? ['no longer in the input'] : [];
    const task = { type: 'delete', address, uid: uidOf(live) ?? '', adoptedFrom: entry.adoptedFrom } as const;
    const removal: Decision = {
      resource: entry.id,
      action: 'delete',
      phase: 'delete',
      changes: [],
      notes,
      address,
      live,
      entry,
      task,
    };
    const lost = disowned(live, entry, marks);
    if (lost) return { ...forgotten(removal, lost), task: { type: 'forget', address } };
    // The stack that now wants it puts its own marks on it.
    const heir = neighbours.objects.get(entry.id)?.stack.name;
    if (heir) return { ...forgotten(removal, `moves to stack ${heir}`), heir, task: { type: 'forget', address } };
    const claimant = standing.reserved.get(entry.id);
    if (claimant)
      return {
        ...removal,
        action: 'keep',
        phase: 'apply',
        notes: [`waits for stack ${claimant} to take it over`],
        task: undefined,
      };
    const guard = keepGuard(live, entry, operation);
    const reason = guard ? `kept by ${guard}` : stillHolds(entry.id, live);
    return reason ? forgotten(removal, reason) : removal;
  });
}

export function forgotten(removal: Decision, reason: string): Decision {
  const task = { type: 'forget', address: removal.address, uid: uidOf(removal.live) } as const;
  return { ...removal, action: 'forget', notes: [reason], task };
}

/** Why a Namespace or CRD that has left the input must stay all the same. */
function holdings(planning: Planning): (id: string, live: JsonObject) => string | undefined {
  const { resources, neighbours, standing, definers, operation, options } = planning;
  const own = operation === 'apply' ? resources.map(({ id }) => id) : [];
  const tenants = new Map<string, string>();
  for (const id of [...standing.reserved.keys(), ...neighbours.objects.keys(), ...own]) {
    const ref = parseId(id);
    tenants.set(`Namespace/${ref.namespace}`, id).set(formatKind(ref), id);
  }
  const redefined = new Set(definers.flatMap(({ manifest }) => definedKinds(manifest)).map(formatKind));
  const recordStays = operation === 'apply' || options.targets !== undefined;
  return (id, live) => {
    if (SYSTEM_NAMESPACES.includes(id)) return 'Kubernetes needs it';
    const kinds = definedKinds(live)
      .map(formatKind)
      .filter((kind) => !redefined.has(kind));
    const tenant = [id, ...kinds].map((key) => tenants.get(key)).find(Boolean);
    if (tenant) return `not deleted: ${tenant} is still in the input and needs it`;
    const lodger = recordStays ? neighbours.stacks.find(({ namespace }) => id === `Namespace/${namespace}`) : undefined;
    return lodger && `not deleted: it holds the record of stack ${lodger.name}`;
  };
}

/** An object that its heir will not write keeps its marks, and so must keep its entry. */
export function withHeirs(drafts: readonly Draft[]): Draft[] {
  const written = new Set(drafts.flatMap(({ decisions }) => decisions.filter(writes).map(({ resource }) => resource)));
  const revise = (decision: Decision): Decision =>
    decision.heir && !written.has(decision.resource)
      ? { ...decision, action: 'keep', phase: 'apply', notes: [], task: undefined, heir: undefined }
      : decision;
  return drafts.map((draft) => ({ ...draft, decisions: draft.decisions.map(revise) }));
}

/** Whether another stack or tool has taken over objects of one that is destroyed. Its hooks would then harm those. */
export function hasSuccessor(
  entries: readonly Entry[],
  observed: Observed,
  discovery: Discovery,
  planning: Planning,
): boolean {
  const { operation, resources, marks, report } = planning;
  if (operation !== 'destroy' || !resources.some((one) => phasesOf(one, 'destroy').length > 0)) return false;
  for (const entry of entries) {
    const live = addressesOf(entry, discovery)
      .map((address) => observed(address).live)
      .find(Boolean);
    const reason = live && disowned(live, entry, marks);
    if (!reason?.startsWith(TAKEN_OVER)) continue;
    report(warning('hooks-skipped', `no destroy hook runs, since ${entry.id} ${reason}`));
    return true;
  }
  return false;
}
