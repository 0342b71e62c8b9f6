import type { Discovery } from '../model/cluster.js';
import { addressOf } from '../model/cluster.js';
import { definedKinds } from '../model/defined-kinds.js';
import { formatKind, parseId } from '../model/id.js';
import type { JsonObject } from '../model/json.js';
import { keepGuard } from '../model/keep.js';
import { disowned, uidOf } from '../model/ownership.js';
import type { Entry } from '../model/record.js';
import { explainRefusal } from '../model/refusal.js';
import type { Decision, Planning } from './decision.js';
import { brokenGroup } from './kinds.js';
import type { Observed } from './observe.js';
import { addressesOf } from './subject.js';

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
  const { marks, operation, report, redact } = planning;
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
function holdings({
  resources,
  operation,
  stack,
  options,
}: Planning): (id: string, live: JsonObject) => string | undefined {
  const wanted = operation === 'apply' ? resources : [];
  const tenants = new Map(
    wanted.flatMap(
      ({ id, ref }) =>
        [
          [`Namespace/${ref.namespace}`, id],
          [formatKind(ref), id],
        ] as const,
    ),
  );
  const redefined = new Set(wanted.flatMap(({ manifest }) => definedKinds(manifest)).map(formatKind));
  const recordStays = operation === 'apply' || options.targets !== undefined;
  return (id, live) => {
    if (SYSTEM_NAMESPACES.includes(id)) return 'Kubernetes needs it';
    const kinds = definedKinds(live)
      .map(formatKind)
      .filter((kind) => !redefined.has(kind));
    const tenant = [id, ...kinds].map((key) => tenants.get(key)).find(Boolean);
    if (tenant) return `not deleted: ${tenant} is still in the input and needs it`;
    return recordStays && id === `Namespace/${stack.namespace}`
      ? "not deleted: it holds the stack's record"
      : undefined;
  };
}
