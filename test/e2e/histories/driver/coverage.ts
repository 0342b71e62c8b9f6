import type { Change, Step } from '../generator/history.js';
import type { Loss } from '../oracle/deletes.js';
import type { Run } from '../oracle/evidence.js';
import { stackOf } from '../oracle/marks.js';

/** What a set of histories must have done at least once. */
export const REQUIRED = [
  ...['add', 'add again', 'edit', 'rename', 'move', 'drop', 'drop a container', 'mark in the input'],
  ...['add late, cluster-scoped', 'add late, namespaced', 'late CRD, mid-run'],
  ...['keep', 'leave alone', 'take', 'foreign', 'dependent'].flatMap((type) => [type, `${type}, mid-run`]),
  ...['mark on a dependent', 'restore, then --adopt', 'restore, then no --adopt'],
  ...['apply', 'rollback', 'destroy', 'forget'].map((verb) => `${verb} succeeded`),
  ...['apply', 'rollback', 'destroy'].map((verb) => `deleted by ${verb}`),
  ...['killed', 'refused for data loss', 'deleted a Namespace', 'deleted a CustomResourceDefinition'],
  ...['a dependent went along', 'a foreign object went along'],
];

export function coveredByChange(change: Change, { command }: Step, midRun: boolean): string[] {
  if (change.type === 'restore') return [`restore, then ${command.adopt ? '' : 'no '}--adopt`];
  const onDependent = change.type !== 'dependent' && change.object.name.startsWith('dependent');
  return [midRun ? `${change.type}, mid-run` : change.type, ...(onDependent ? ['mark on a dependent'] : [])];
}

export function coveredByRun(run: Run, losses: readonly Loss[], killed: boolean, stderr: string): string[] {
  const ending = run.succeeded ? 'succeeded' : run.writes.length > 0 ? 'failed' : 'refused';
  return [
    killed ? 'killed' : `${run.verb} ${ending}`,
    ...(ending === 'refused' && stderr.includes('--allow-data-loss') ? ['refused for data loss'] : []),
    ...losses.flatMap(({ object, along }) => {
      if (!along) return [`deleted by ${run.verb}`, `deleted a ${object.kind}`];
      if (object.owners.length > 0) return 'a dependent went along';
      return run.stacks.includes(stackOf(object)) ? [] : 'a foreign object went along';
    }),
  ];
}
