import { safeText } from '../safe-text.js';
import { cut, fill, type Size } from './cells.js';
import { footerLine, headerLines, helpLines, rule, tabTitles } from './chrome.js';
import type { Position } from './controls.js';
import { approvalLines, paneLines } from './pane.js';
import { rowText } from './row-text.js';
import { cursorIn, listRows, type Row } from './rows.js';
import type { Scene } from './scene.js';

/** A box of lines that each fit its width. */
export interface Panel {
  readonly width: number;
  readonly lines: readonly string[];
  /** The index of the line to highlight. */
  readonly highlight?: number;
}

/** One screenful, as text. */
export interface Frame extends Position {
  readonly header: readonly string[];
  readonly panels: readonly Panel[];
  readonly direction: 'row' | 'column';
  readonly footer: string;
  /** Where the list was scrolled to, to keep the cursor in sight. */
  readonly top: number;
}

const SIDE_BY_SIDE = 150;
const LIST_SHARE = 0.58;
/** A body with fewer rows than this has no room for both the list and the pane. */
const LEAST_SPLIT = 9;
export const GUTTER = 2;

/** Heights include the rule on top, and are zero for a panel that is not shown. */
function split({ width, controls, catalog, run }: Scene, height: number): { list: Size; pane: Size } {
  const [whole, none] = [
    { width, height },
    { width, height: 0 },
  ];
  if (controls.focus !== 'list' && controls.focus !== 'search') return { list: none, pane: whole };
  if (width >= SIDE_BY_SIDE) {
    const left = Math.floor(width * LIST_SHARE);
    return { list: { width: left, height }, pane: { width: width - left - GUTTER, height } };
  }
  if (height < LEAST_SPLIT) return { list: whole, pane: none };
  // A short list leaves its room to the pane, and a run that can be shown whole may take more.
  const warnings = run.plans.reduce((sum, plan) => sum + plan.warnings.length, 0);
  const needed = 2 + catalog.groups.length + run.entries.length + (controls.stage === 'review' ? warnings : 0);
  const upper = needed <= height * 0.7 ? needed : Math.ceil(height * LIST_SHARE);
  return { list: { width, height: upper }, pane: { width, height: height - upper } };
}

function range(first: number, shown: number, total: number): string {
  return total > shown ? `${first + 1}-${Math.min(total, first + shown)} of ${total}` : '';
}

function padded(lines: readonly string[], height: number): string[] {
  return Array.from({ length: height }, (_, at) => lines[at] ?? '');
}

function listPanel(scene: Scene, rows: readonly Row[], cursor: number, top: number, { width, height }: Size): Panel {
  const { controls, style } = scene;
  const visible = rows.slice(top, top + height - 1);
  const lines = visible.map((row, at) => {
    const text = rowText(scene, row, width - 1);
    return top + at === cursor ? fill(`›${text}`, width) : ` ${text}`;
  });
  const found = rows.filter((row) => row.type === 'step').length;
  const title = controls.query ? `${style.yellow(`/${safeText(controls.query)}`)} ${found} shown` : '';
  const body = rows.length > 0 ? lines : [cut(controls.query ? ' Nothing matches.' : ' Nothing changes.', width)];
  const heading = rule(scene, title, range(top, height - 1, rows.length), width);
  return {
    width,
    lines: padded([heading, ...body], height),
    highlight: rows.length > 0 ? cursor - top + 1 : undefined,
  };
}

function paneContent(scene: Scene, row: Row | undefined, size: Size): { title: string; lines: string[] } {
  const { controls, style } = scene;
  if (controls.focus === 'help') return { title: style.bold('Keys'), lines: helpLines(scene, size.width) };
  if (controls.focus === 'approval') return { title: style.bold('Approval'), lines: approvalLines(scene, size.width) };
  return { title: row?.type === 'step' ? tabTitles(scene) : '', lines: paneLines(scene, row, size) };
}

/** Lays out the screen. Pure, and only the rows in sight are turned into text. */
export function frameOf(scene: Scene): Frame {
  const { controls } = scene;
  const header = headerLines(scene).slice(0, Math.max(1, scene.height - 3));
  const { list, pane } = split(scene, Math.max(0, scene.height - header.length - 1));
  const [listHeight, paneHeight] = [Math.max(1, list.height - 1), Math.max(1, pane.height - 1)];

  const rows = listRows(scene, listHeight);
  const cursor = cursorIn(rows, scene);
  const margin = listHeight > 4 ? 1 : 0;
  const nearCursor = Math.min(cursor - margin, Math.max(controls.top, cursor + margin - listHeight + 1));
  const top = list.height > 0 ? Math.max(0, Math.min(nearCursor, rows.length - listHeight)) : controls.top;

  const { title, lines } = paneContent(scene, rows[cursor], { width: pane.width - 1, height: paneHeight });
  const maxScroll = Math.max(0, lines.length - paneHeight);
  const scroll = Math.min(controls.scroll, maxScroll);
  const heading = rule(scene, title, range(scroll, paneHeight, lines.length), pane.width);
  const body = lines.slice(scroll, scroll + paneHeight).map((line) => ` ${line}`);

  const panels = [
    ...(list.height > 0 ? [listPanel(scene, rows, cursor, top, list)] : []),
    ...(pane.height > 0 ? [{ width: pane.width, lines: padded([heading, ...body], pane.height) }] : []),
  ];
  const direction = list.width < scene.width ? 'row' : 'column';
  return { header, panels, direction, footer: footerLine(scene), rows, cursor, top, listHeight, paneHeight, maxScroll };
}
