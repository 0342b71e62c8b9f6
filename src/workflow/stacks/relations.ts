import pMap from 'p-map';
import { groupBy } from '../../base/collections.js';
import type { CrossEdge } from '../../model/dependency.js';
import { type Diagnostic, problem, warning } from '../../model/diagnostic.js';
import type { StackKey, StackRecord } from '../../model/record.js';
import { readRecord } from '../../record/store.js';
import type { Declared } from './declare.js';
import { type Stack, visibleStacks } from './open.js';

/** An object follows a webhook, a quota or a CRD in its roles, and does well without. */
const MERE_ORDER = ['webhook', 'policy', 'permissions'];

/** The stacks on its own cluster that a stack cannot do without, each with one reason. */
export function needsOf(
  stack: Stack,
  edges: readonly CrossEdge[],
  all: readonly Stack[],
): NonNullable<StackRecord['needs']> {
  return all.flatMap((other) => {
    if (other.cluster.server !== stack.cluster.server || other.key.name === stack.key.name) return [];
    if (stack.config.dependsOn.includes(other.key.name)) return { ...other.key, reason: 'dependsOn' };
    const edge = edges.find(
      ({ dependentStack, prerequisiteStack, rule }) =>
        dependentStack === stack.key.name && prerequisiteStack === other.key.name && !MERE_ORDER.includes(rule),
    );
    return edge ? { ...other.key, reason: `${edge.dependent} needs ${edge.prerequisite}` } : [];
  });
}

interface Bystander {
  readonly key: StackKey;
  readonly record: StackRecord;
  readonly near: Stack;
}

/** The recorded stacks on these stacks' clusters, other than `known`. One that cannot be read is not our concern. */
async function bystanders(stacks: readonly Stack[], known: readonly Stack[]): Promise<Bystander[]> {
  const inCluster = async ([near]: readonly [Stack, ...Stack[]]): Promise<Bystander[]> => {
    const isKnown = (key: StackKey): boolean =>
      known.some((one) => one.cluster.server === near.cluster.server && isSame(one.key, key));
    const keys = (await visibleStacks(near.cluster, near.key.namespace)).filter((key) => !isKnown(key));
    const stored = await pMap(keys, (key) => readRecord(near.cluster, key).catch(() => undefined), { concurrency: 16 });
    return keys.flatMap((key, index) => (stored[index] ? { key, near, record: stored[index].record } : []));
  };
  return (await pMap(groupBy(stacks, ({ cluster }) => cluster.server).values(), inCluster)).flat();
}

function isSame(a: StackKey, b: StackKey): boolean {
  return a.name === b.name && a.namespace === b.namespace;
}

/** A stack that has left the project file is reported, and never destroyed for that. */
export async function droppedStacks(
  stacks: readonly Stack[],
  { project, file, others }: Declared,
): Promise<Diagnostic[]> {
  const found = project === undefined ? [] : await bystanders(stacks, stacks);
  return found
    .filter(({ key, record }) => record.project === project && !others.some(({ name }) => name === key.name))
    .map(({ key, near }) => {
      const where = `--stack ${key.name} --state-namespace ${key.namespace}${near.config.context ? ` --context ${near.config.context}` : ''}`;
      return warning(
        'dropped-stack',
        `stack ${key.name} is no longer in ${file}, and its objects stay in the cluster`,
        {
          hint: `remove them with \`kplan destroy ${where}\``,
        },
      );
    });
}

/** Refuses to destroy a stack that one outside the run needs, by its record or, across clusters, by the project file. */
export async function stillNeeded(doomed: readonly Stack[], others: readonly Stack[]): Promise<Diagnostic[]> {
  const present = doomed.filter(({ stored }) => stored);
  const recorded = await bystanders(present, doomed);
  return present.flatMap((stack) => {
    const declared = others.filter(
      ({ config, stored, unreadable }) => (stored || unreadable) && config.dependsOn.includes(stack.key.name),
    );
    const inferred = recorded.flatMap(({ key, record, near }) => {
      const need = near.cluster.server === stack.cluster.server && record.needs?.find((one) => isSame(one, stack.key));
      return need ? [[key.name, need.reason] as const] : [];
    });
    const users = [...new Map([...inferred, ...declared.map(({ key }) => [key.name, 'dependsOn'] as const)])];
    if (users.length === 0) return [];
    return problem(
      'stack-needed',
      `stack ${stack.key.name} is still needed by ${users.map(([name]) => name).join(', ')}`,
      {
        details: users.map(([name, reason]) => ({ text: `${name}: ${reason}` })),
        hint: `destroy that first, or both at once with ${users.map(([name]) => `--stack ${name}`).join(' ')}`,
      },
    );
  });
}

/** A `dependsOn` on a stack outside the run holds only if that stack has been applied. */
export function unappliedPrerequisites(stacks: readonly Stack[], others: readonly Stack[]): Diagnostic[] {
  return stacks.flatMap(({ config }) =>
    others
      .filter(
        ({ key, stored, unreadable }) =>
          config.dependsOn.includes(key.name) && !unreadable && !stored?.record.installed,
      )
      .map(({ key }) =>
        problem(
          'stack-not-applied',
          `stack ${config.name} depends on ${key.name}, which has never been applied successfully`,
          {
            source: config.source,
            hint: `add --stack ${key.name}`,
          },
        ),
      ),
  );
}

/** Two projects may each have a stack of one name, and neither may delete what the other made. */
export function namesake({ key, stored }: Stack, project: string | undefined, hint: string): Diagnostic[] {
  const other = stored?.record.project;
  if (!project || !other || other === project) return [];
  return [
    problem('other-project', `stack ${key.name} in namespace ${key.namespace} belongs to the project ${other}`, {
      hint,
    }),
  ];
}
