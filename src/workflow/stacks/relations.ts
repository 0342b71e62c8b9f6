import pMap from 'p-map';
import { groupBy } from '../../base/collections.js';
import type { CrossEdge } from '../../model/dependency.js';
import { type Diagnostic, problem, warning } from '../../model/diagnostic.js';
import type { StackKey, StackRecord } from '../../model/record.js';
import type { OtherStack, Stack } from '../../model/stack.js';
import { readRecord } from '../../record/store.js';
import type { DeclaredStacks } from './declare.js';
import { visibleStacks } from './records.js';

/** An object follows a webhook, a quota or a CRD in its roles, and does well without. */
const ORDER_ONLY = ['webhook', 'policy', 'permissions'];

/** The stacks on its own cluster that a stack cannot do without, each with one reason. */
export function needsOf(
  stack: Stack,
  edges: readonly CrossEdge[],
  all: readonly OtherStack[],
): NonNullable<StackRecord['needs']> {
  return all.flatMap((other) => {
    if (other.cluster.server !== stack.cluster.server || other.key.name === stack.key.name) return [];
    if (stack.config.dependsOn.includes(other.key.name)) return { ...other.key, reason: 'dependsOn' };
    const edge = edges.find(
      ({ dependentStack, prerequisiteStack, rule }) =>
        dependentStack === stack.key.name && prerequisiteStack === other.key.name && !ORDER_ONLY.includes(rule),
    );
    if (edge) return { ...other.key, reason: `${edge.dependent} needs ${edge.prerequisite}` };
    // Without the other's manifests no edge can be found, and what was known of it stands.
    const isUnknown = other.unreadable || other.lostRevision !== undefined;
    return (isUnknown && stack.record.needs?.find((needed) => isSame(needed, other.key))) || [];
  });
}

/** A stack that is known only from its record. `via` is a stack of the run on the same cluster. */
interface Recorded {
  readonly key: StackKey;
  readonly record: StackRecord;
  readonly via: Stack;
}

/** The recorded stacks on these stacks' clusters, other than `known`. One that cannot be read is not our concern. */
async function recordedBeside(stacks: readonly Stack[], known: readonly Stack[]): Promise<Recorded[]> {
  const onCluster = async ([via]: readonly [Stack, ...Stack[]]): Promise<Recorded[]> => {
    const { cluster } = via;
    const isKnown = (key: StackKey): boolean =>
      known.some((stack) => stack.cluster.server === cluster.server && isSame(stack.key, key));
    const keys = (await visibleStacks(cluster, via.key.namespace)).filter((key) => !isKnown(key));
    const read = async (key: StackKey): Promise<Recorded[]> => {
      const stored = await readRecord(cluster, key).catch(() => undefined);
      return stored ? [{ key, via, record: stored.record }] : [];
    };
    return (await pMap(keys, read, { concurrency: 16 })).flat();
  };
  return (await pMap(groupBy(stacks, ({ cluster }) => cluster.server).values(), onCluster)).flat();
}

function isSame(a: StackKey, b: StackKey): boolean {
  return a.name === b.name && a.namespace === b.namespace;
}

/** A stack that has left the project file is reported, and never destroyed for that. */
export async function droppedStacks(
  stacks: readonly Stack[],
  { project, file, others }: DeclaredStacks,
): Promise<Diagnostic[]> {
  const found = project === undefined ? [] : await recordedBeside(stacks, stacks);
  return found
    .filter(({ key, record }) => record.project === project && !others.some(({ name }) => name === key.name))
    .map(({ key, via }) => {
      const where = `--stack ${key.name} --state-namespace ${key.namespace}${via.config.context ? ` --context ${via.config.context}` : ''}`;
      const message = `stack ${key.name} is no longer in ${file}, and its objects stay in the cluster`;
      return warning('dropped-stack', message, { hint: `remove them with \`kplan destroy ${where}\`` });
    });
}

/** Refuses to destroy a stack that one outside the run needs, by its record or, across clusters, by the project file. */
export async function stillNeeded(destroyed: readonly Stack[], others: readonly OtherStack[]): Promise<Diagnostic[]> {
  const present = destroyed.filter(({ recordVersion }) => recordVersion);
  const recorded = await recordedBeside(present, destroyed);
  return present.flatMap((stack) => {
    const declared = others.filter(
      ({ config, recordVersion, unreadable }) =>
        (recordVersion || unreadable) && config.dependsOn.includes(stack.key.name),
    );
    const inferred = recorded.flatMap(({ key, record, via }) => {
      const need =
        via.cluster.server === stack.cluster.server && record.needs?.find((needed) => isSame(needed, stack.key));
      return need ? [[key.name, need.reason] as const] : [];
    });
    const users = [...new Map([...inferred, ...declared.map(({ key }) => [key.name, 'dependsOn'] as const)])];
    if (users.length === 0) return [];
    const message = `stack ${stack.key.name} is still needed by ${users.map(([name]) => name).join(', ')}`;
    const details = users.map(([name, reason]) => ({ text: `${name}: ${reason}` }));
    const hint = `destroy that first, or both at once with ${users.map(([name]) => `--stack ${name}`).join(' ')}`;
    return problem('stack-needed', message, { details, hint });
  });
}

/** A `dependsOn` on a stack outside the run holds only if that stack has been applied. */
export function unappliedPrerequisites(stacks: readonly Stack[], others: readonly OtherStack[]): Diagnostic[] {
  const unapplied = others.flatMap(({ key, record, unreadable }) => (unreadable || record.installed ? [] : key.name));
  return stacks.flatMap(({ config: { name, dependsOn, source } }) =>
    unapplied.flatMap((other) => {
      if (!dependsOn.includes(other)) return [];
      const message = `stack ${name} depends on ${other}, which has never been applied successfully`;
      return problem('stack-not-applied', message, { source, hint: `add --stack ${other}` });
    }),
  );
}

/** Two projects may each have a stack of one name, and neither may delete what the other made. */
export function ofOtherProject({ key, record }: Stack, project: string | undefined, hint: string): Diagnostic[] {
  const other = record.project;
  if (!project || !other || other === project) return [];
  const message = `stack ${key.name} in namespace ${key.namespace} belongs to the project ${other}`;
  return [problem('other-project', message, { hint })];
}
