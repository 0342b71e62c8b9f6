// What lies in a chart's `crds/` is written by one stack at most, and only used by the others that need it.
import { hashOf, isObject, type JsonObject, objectsAt, textAt } from '../../base/json.js';
import { managersOf } from '../../kube/managed-fields.js';
import { isTerminating, uidOf } from '../../kube/objects.js';
import { warning } from '../../model/diagnostic.js';
import type { Link } from '../../model/plan.js';
import type { Entry } from '../../model/record.js';
import { isDeployer } from '../../ownership/adoption.js';
import { isDowngrade, isUpgrade, isWithin } from '../../ownership/crd-order.js';
import { MANAGER, marksOf, partOf, stampedByUs } from '../../ownership/marks.js';
import { describeOwner, newToolOwner, otherSet } from '../../ownership/owner.js';
import type { Decision } from '../decision.js';
import { needOf, outside } from '../guards/shared-crds.js';
import type { LiveResource } from '../observe/resources.js';
import type { Planning } from '../planning.js';
import type { StackDefinition } from '../sharing.js';
import { decide } from './resource.js';
import { type Circumstances, decision } from './subject.js';

/** An object of `crds/` that exists, and what the stack knows of it. */
interface Shared {
  readonly id: string;
  readonly manifest: JsonObject;
  readonly live: JsonObject;
  /** The stack's entry, if that is of this very object. */
  readonly known: Entry | undefined;
  /** It was there before any release needed it. */
  readonly wasThere: boolean;
  /** The chart's definition is not the one that the stack last saw. */
  readonly isChanged: boolean;
  /** The release whose definition the stack last saw has been taken out, or no longer has the newest. */
  readonly isOtherRelease: boolean;
}

/** Decides an object of `crds/`. Other stacks' records are read only if the object or its definition is new to this one. */
export async function decideShared(
  found: LiveResource,
  circumstances: Circumstances,
  planning: Planning,
): Promise<Decision> {
  const { resource, live, address } = found;
  const { id, manifest, release, directives } = resource;
  const { key, entries, record, marks, peers } = planning;
  const first = peers.shared.get(id)?.[0];
  const writer = first?.key.name === key.name ? undefined : first;
  const applied = hashOf(record.salt, manifest);
  const keep = directives.keep.prune || directives.keep.destroy ? directives.keep : undefined;
  const used: Entry = { id, apiVersion: address.apiVersion, applied, keep, release, fromCrds: true, onlyUsed: true };
  const check = { type: 'check', address, wait: circumstances.wait } as const;
  const link = { step: id, rule: 'crd', reason: 'which writes it', strength: 'required', gate: 'exists' } as const;
  const after: Link[] | undefined = writer && [{ ...link, stack: writer.key.name }];
  if (!live || isTerminating(live)) {
    if (!writer) return withEntry(await decide(found, circumstances, planning), { origin: undefined });
    warnOfDifference(found, writer, planning);
    const entry: Entry = { ...used, origin: writer.resource.fromCrds ? undefined : 'adopted' };
    const note = { cause: 'made-by', subject: writer.key.name } as const;
    return { ...decision(found, 'await', note), live: undefined, task: { ...check, recordsUid: true }, entry, after };
  }

  const entry = entries.get(id);
  const known = entry?.uid === uidOf(live) || stampedByUs(live, marks) ? entry : undefined;
  const wasThere = await wasThereBefore(id, live, known, planning);
  const isChanged = known?.applied !== applied;
  const isOtherRelease = known?.release !== undefined && known.release !== release;
  const shared = { id, manifest, live, known, wasThere, isChanged, isOtherRelease };
  const origin = wasThere ? 'adopted' : undefined;
  if (!writer && (await mayWrite(shared, planning)))
    return withEntry(await decide(found, circumstances, planning), { origin });

  warnOfDifference(found, writer, planning);
  const note = { cause: wasThere ? 'used-as-found' : 'used-as-shared' } as const;
  return {
    ...decision(found, 'keep', ...(isChanged || !known?.onlyUsed ? [note] : [])),
    task: { ...check, uid: uidOf(live) },
    entry: { ...used, uid: uidOf(live), origin, adoptedFrom: known?.adoptedFrom },
    after,
  };
}

function withEntry(decided: Decision, fields: Partial<Entry>): Decision {
  return { ...decided, entry: decided.entry && { ...decided.entry, ...fields } };
}

/** Unless a record proves that kplan made this very object for a release, it was there before. */
async function wasThereBefore(
  id: string,
  live: JsonObject,
  known: Entry | undefined,
  planning: Planning,
): Promise<boolean> {
  if (known?.fromCrds || known?.release) return known.origin === 'adopted';
  if (known) return known.origin === 'adopted' || known.adoptedFrom !== undefined || !wasCreated(live, planning);
  const { stacks } = await planning.settings.allRecords(planning.cluster);
  const needs = stacks.map(({ record }) => needOf(record, id));
  return !needs.some((need) => need && need.uid === uidOf(live) && need.origin !== 'adopted');
}

/** Early records do not say what was adopted. But kplan made an object that it last wrote as that came to be. */
function wasCreated(live: JsonObject, { recordCreatedAt = '' }: Planning): boolean {
  const createdAt = textAt(live, 'metadata', 'creationTimestamp') ?? '';
  const writes = objectsAt(live, 'metadata', 'managedFields').filter(({ manager }) => isDeployer(String(manager)));
  const isCreation = (write: JsonObject): boolean =>
    write.manager === MANAGER && (textAt(write, 'time') ?? '') <= createdAt;
  return createdAt >= recordCreatedAt && writes.every(isCreation);
}

/** No two stacks may each want to write over the other, so without `--adopt` a shared definition only ever grows. */
async function mayWrite(shared: Shared, planning: Planning): Promise<boolean> {
  const { id, manifest, live, known, wasThere, isChanged, isOtherRelease } = shared;
  const { settings, cluster, marks } = planning;
  const isOlder = isDowngrade(live, manifest);
  const differs = isOlder || !isWithin(manifest, live);
  const isOtherStacks = otherSet(live, marks) !== undefined;
  if (settings.adopt) return differs || !isOtherStacks;
  if (managerOf(live, known)) return false;
  const isMarked = partOf(live) === marks.label;
  const isRepair = isMarked && !isChanged && !known?.onlyUsed && live.kind !== 'CustomResourceDefinition';
  if (isRepair || (isMarked && !isOlder)) return true;
  // The release's own upgrade may take something away, if that is from nobody else.
  const isOwnUpgrade = known !== undefined && isChanged && !isOtherRelease && !wasThere && differs;
  if (isOlder ? !(isOwnUpgrade && (await isSoleUser(shared, planning))) : !(isOwnUpgrade || isUpgrade(live, manifest)))
    return false;
  if (!isOtherStacks) return true;
  if (!isChanged) return false;
  // A stack that has it as a plain manifest would put its own definition back.
  const { stacks } = await settings.allRecords(cluster);
  return stacks.some(({ key, record }) => marksOf(key).label === partOf(live) && needOf(record, id));
}

/** The other tool, or the operator, that keeps the object as it wants it. */
function managerOf(live: JsonObject, known: Entry | undefined): string | undefined {
  const tool = newToolOwner(live, [known?.adoptedFrom]);
  return tool ? describeOwner(tool) : managersOf(live, ['spec', 'versions']).find((manager) => !isDeployer(manager));
}

/** Whether no other stack needs what this definition lacks. Only those of the run are known by their definitions. */
async function isSoleUser({ id, manifest }: Shared, { settings, cluster, peers }: Planning): Promise<boolean> {
  if (peers.shared.get(id)?.some(({ resource }) => isDowngrade(resource.manifest, manifest))) return false;
  const records = await settings.allRecords(cluster);
  return records.isComplete && !outside(records, peers.keys).some(({ record }) => needOf(record, id));
}

/** A newer definition serves the release too. One that lacks something of the chart's may not. */
function lacksPartOf(manifest: JsonObject, standing: JsonObject): boolean {
  return standing.kind === 'CustomResourceDefinition' ? isDowngrade(manifest, standing) : !isWithin(manifest, standing);
}

/** Warns if what the release gets lacks something: the live object, and the definition that another stack may write. */
function warnOfDifference(
  { resource, live }: LiveResource,
  writer: StackDefinition | undefined,
  planning: Planning,
): void {
  const { id, manifest, source } = resource;
  const { marks, entries, report } = planning;
  const standing = [live, writer?.resource.manifest].filter(isObject);
  if (!standing.every((other) => lacksPartOf(manifest, other))) return;
  const stack = live && otherSet(live, marks);
  const owner = writer
    ? `stack ${writer.key.name}`
    : stack
      ? describeOwner(stack)
      : live && managerOf(live, entries.get(id));
  const isNewer = standing.every((other) => !isDowngrade(other, manifest));
  const cause = isNewer && owner ? `${owner} manages it` : "the chart's definition lacks part of that one too";
  const message = `the definition in use lacks part of the chart's, and stays: ${cause}`;
  const remedy = isNewer && owner ? `upgrade it through ${owner}` : 'use a version of the chart that agrees with it';
  const hint = writer ? remedy : `${remedy}; or write the chart's over it with --adopt, which covers the whole input`;
  report(warning('crd-differs', message, { resource: id, source, hint }));
}
