import pMap from 'p-map';
import { stage } from '../../base/trace.js';
import { type Diagnostic, unlessRefused } from '../../model/diagnostic.js';
import type { StackConfig } from '../../model/project.js';
import type { OtherStack, Stack } from '../../model/stack.js';
import { newRecord } from '../../record/format.js';
import type { StackOptions } from '../options.js';
import { awaitLock, type LockOptions } from '../run/locks.js';
import type { Session } from '../session.js';
import type { DeclaredStacks } from './declare.js';
import { refuseAbsent, withRecord } from './records.js';

/** The stacks that a command covers, as far as the stages have brought them. */
export interface StackSet<S extends Stack = Stack> {
  readonly declared: DeclaredStacks;
  readonly stacks: readonly S[];
  /** The project's other stacks that are linked to these, or share a cluster with one. */
  readonly others: readonly OtherStack[];
  readonly warnings: readonly Diagnostic[];
  /** Where the input of `stacks` is from, once it is loaded. */
  readonly inputFrom?: 'sources' | 'records';
}

type Placement = Pick<StackOptions, 'namespace' | 'stateNamespace'>;

/** Connects to the clusters of the declared stacks and reads their records. */
export function openStacks(
  declared: DeclaredStacks,
  options: Placement & LockOptions,
  session: Session,
): Promise<StackSet> {
  return stage('open', async () => {
    const located = await pMap(declared.chosen, (config) => locate(config, options, session));
    if (session.takeTurn) {
      // A plan made while another run is changing the stack would be stale before it could run.
      await session.takeTurn(located);
      await pMap(located, (stack) => awaitLock(stack, options));
    }
    const stacks = await pMap(located, withRecord, { concurrency: 16 });
    const servers = new Set(stacks.map(({ cluster }) => cluster.server));
    const isLinked = ({ name, dependsOn }: StackConfig): boolean =>
      declared.chosen.some((chosen) => chosen.dependsOn.includes(name) || dependsOn.includes(chosen.name));
    // Any other cluster of the project is left alone: this user may not even have a login for it.
    const related = declared.others.filter(
      (config) => isLinked(config) || servers.has(session.serverOf(config.context) ?? ''),
    );
    const openOther = async (config: StackConfig): Promise<OtherStack> => {
      const stack = await locate(config, options, session);
      // Without its record, its sources still say what it wants.
      return (await unlessRefused(withRecord(stack))) ?? { ...stack, unreadable: true };
    };
    return { declared, stacks, others: await pMap(related, openOther, { concurrency: 16 }), warnings: [] };
  });
}

/** Connects to a stack's cluster, and says where its record would be. The record is not read yet. */
export async function locate(config: StackConfig, options: Placement, session: Session): Promise<Stack> {
  const cluster = await session.connect(config.context);
  const fallback = options.namespace ?? cluster.namespace;
  // Not a project stack's own namespace, which another stack may have yet to create.
  const key = { name: config.name, namespace: options.stateNamespace ?? config.stateNamespace ?? fallback };
  return { config, cluster, key, namespace: config.namespace ?? fallback, record: newRecord() };
}

/** Only these stacks, with their records. Only one that a project lists may have none. */
export async function openRecorded(declared: DeclaredStacks, options: Placement, session: Session): Promise<Stack[]> {
  const { stacks } = await openStacks({ ...declared, others: [] }, options, session);
  await refuseAbsent(stacks.filter(({ config }) => declared.file === undefined || config.sources.length === 0));
  return [...stacks];
}
