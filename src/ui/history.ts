import type { Revision } from '../model/record.js';
import type { StackHistory } from '../model/status.js';
import { jsonDocument } from './json-document.js';
import { joinLines } from './layout.js';
import { stackHeading } from './plan/text.js';
import { doneCounts } from './progress/wording.js';
import type { Style } from './style.js';
import { type Cell, tableLines } from './table.js';

type Outcome = Revision['outcome'] | 'interrupted';

const COLOURS: Readonly<Record<Outcome, keyof Style>> = {
  succeeded: 'green',
  failed: 'red',
  cancelled: 'yellow',
  interrupted: 'yellow',
  running: 'cyan',
};

/** A run that was killed leaves its revision as `running`. */
function outcomeOf(revision: Revision, { revisions, lock }: StackHistory): Outcome {
  return revision.outcome === 'running' && !(lock && revision === revisions.at(-1)) ? 'interrupted' : revision.outcome;
}

export function outcomeCell(revision: Revision, stack: StackHistory, style: Style): Exclude<Cell, string> {
  const outcome = outcomeOf(revision, stack);
  return [outcome, style[COLOURS[outcome]]];
}

export function shortTime(at: string): string {
  return at.replace(/\.\d+Z$/, 'Z');
}

/** Keeps the `+` that marks uncommitted changes. */
export function shortCommit(commit = ''): string {
  return commit.replace(/^([\da-f]{10})[\da-f]+/, '$1');
}

export function historyText(stacks: readonly StackHistory[], style: Style): string {
  const block = (stack: StackHistory): string => {
    const rows = stack.revisions.map((revision): Cell[] => [
      String(revision.number),
      shortTime(revision.at),
      outcomeCell(revision, stack, style),
      revision.by,
      shortCommit(revision.commit),
      doneCounts(revision.summary).join(', ') || 'none',
      [revision.description, !revision.input && 'only targets'].filter(Boolean).join('; '),
    ]);
    const header = ['REVISION', 'WHEN', 'OUTCOME', 'BY', 'COMMIT', 'CHANGES', 'NOTE'];
    const body = rows.length > 0 ? tableLines(header, rows, style) : ['Not applied yet.'];
    return joinLines([stackHeading(stack, style), '', ...body]);
  };
  return stacks.map(block).join('\n');
}

/** A public contract, like the two below: fields may be added, never changed. */
export function revisionJson(revision: Revision, stack: StackHistory): object {
  const { number, at, by, commit, description, summary, input } = revision;
  return { number, at, by, commit, description, outcome: outcomeOf(revision, stack), summary, partial: !input };
}

export function stackJson({ stack, stateNamespace, context, server }: StackHistory): object {
  return { stack, stateNamespace, context, server };
}

export function historyJson(stacks: readonly StackHistory[]): string {
  return jsonDocument({
    stacks: stacks.map((stack) => ({
      ...stackJson(stack),
      revisions: stack.revisions.map((revision) => revisionJson(revision, stack)),
    })),
  });
}
