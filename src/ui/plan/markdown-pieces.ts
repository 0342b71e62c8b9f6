import type { Action, Change, Plan, Step } from '../../model/plan.js';
import { formatDiagnostics } from '../diagnostics.js';
import { clip } from '../layout.js';
import { safeText } from '../safe-text.js';
import { styleFor } from '../style.js';
import { viewChange } from './change.js';
import { type FindStep, planSections, releaseLine, stepFinder } from './outline.js';
import { stepLine } from './text.js';

/** What a reviewer needs most comes first, and is the last to be cut. */
const PRIORITIES = ['destructive', 'cause', 'stack', 'warning', 'edit', 'field', 'addition', 'diff', 'rest'] as const;
type Priority = (typeof PRIORITIES)[number];

const STEP_PRIORITY: Readonly<Record<Action, Priority>> = {
  delete: 'destructive',
  replace: 'destructive',
  update: 'edit',
  run: 'edit',
  forget: 'edit',
  create: 'addition',
  await: 'addition',
  keep: 'rest',
};
/** Further warnings must not crowd out the changes. */
const URGENT_WARNINGS = 20;
const LONGEST_STEP_LINE = 1000;
const INDENT = '    ';

/** Lines that are kept or cut together. A child is kept only with its parent. */
export interface Piece {
  readonly priority: Priority;
  /** Names it in the list of what was cut. */
  readonly noun: string;
  /** Safe text, for a code block. */
  readonly text: string;
  readonly children: readonly Piece[];
}

/** A `<details>` element. */
export interface Details {
  readonly title: string;
  readonly open: boolean;
  readonly pieces: readonly Piece[];
}

function piece(priority: Priority, noun: string, text: string, children: readonly Piece[] = []): Piece {
  return { priority, noun, text, children };
}

function changePiece(change: Change): Piece {
  const { head, diff } = viewChange(change, styleFor(false));
  // GitHub colours a line by its first character.
  const body = diff.map((line) =>
    /^[-+ ]/.test(line) ? `${line[0]}${INDENT} ${line.slice(1)}` : `${INDENT}  ${line}`,
  );
  const children = body.length > 0 ? [piece('diff', 'line diff', body.join('\n'))] : [];
  return piece(change.forcesReplace ? 'cause' : 'field', 'changed field', INDENT + head, children);
}

function stepPiece(step: Step, find: FindStep): Piece {
  const line = clip(stepLine(step, find, styleFor(false)), LONGEST_STEP_LINE);
  const taken = (step.takesAlong ?? []).map((item) =>
    piece('cause', 'takes-along line', `-${INDENT.slice(1)}takes along ${safeText(item)}`),
  );
  return piece(STEP_PRIORITY[step.action], `${step.action} step`, line, [...step.changes.map(changePiece), ...taken]);
}

/** A plan's warnings and sections. Those that delete or replace something start open. */
export function planDetails(plan: Plan): Details[] {
  const find = stepFinder(plan);
  const warnings = plan.warnings
    .map((warning) => formatDiagnostics([warning], styleFor(false)).trimEnd())
    .map((text, at) => piece(at < URGENT_WARNINGS ? 'warning' : 'rest', 'warning', text));
  const sections = planSections(plan, false).map(([title, steps]) => {
    const pieces = steps.map((step) => stepPiece(step, find));
    return { title, open: pieces.some(({ priority }) => priority === 'destructive'), pieces };
  });
  const releases = (plan.releases ?? []).map((change) =>
    piece('stack', 'release', clip(releaseLine(change), LONGEST_STEP_LINE)),
  );
  return [
    { title: 'Releases', open: true, pieces: releases },
    { title: 'Warnings', open: true, pieces: warnings },
    ...sections,
  ];
}

/** Returns a function that picks the most needed pieces whose text fits a number of characters. */
export function piecePicker(roots: readonly Piece[]): (room: number) => Set<Piece> {
  const entries: { piece: Piece; parent?: Piece; rank: number }[] = [];
  const add = (piece: Piece, parent: Piece | undefined, least: number): void => {
    const rank = Math.max(least, PRIORITIES.indexOf(piece.priority));
    entries.push({ piece, parent, rank });
    for (const child of piece.children) add(child, piece, rank);
  };
  for (const root of roots) add(root, undefined, 0);
  entries.sort((a, b) => a.rank - b.rank);
  return (room) => {
    const picked = new Set<Piece>();
    let left = room;
    for (const { piece, parent } of entries) {
      const fits = piece.text.length < left;
      if (!fits && piece.priority === 'destructive') break;
      if (!fits || (parent && !picked.has(parent))) continue;
      picked.add(piece);
      left -= piece.text.length + 1;
    }
    return picked;
  };
}
