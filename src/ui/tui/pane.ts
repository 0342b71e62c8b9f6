import { type Diagnostic, formatSource } from '../../model/diagnostic.js';
import type { Inspection } from '../../model/health.js';
import { type Action, type Step, summarize } from '../../model/plan.js';
import { formatDiagnostics } from '../diagnostics.js';
import { counted } from '../layout.js';
import { ACTIONS, summaryLine } from '../plan/outline.js';
import { planHeading, stepDetailLines } from '../plan/text.js';
import { type Entry, progressOf } from '../progress/state.js';
import { nameSome, subject } from '../progress/wording.js';
import { safeLines, safeText } from '../safe-text.js';
import type { Style } from '../style.js';
import { cut, type Size, wrap } from './cells.js';
import { elapsed, statusText } from './row-text.js';
import { allDiagnostics, type Row } from './rows.js';
import type { Scene, Tab } from './scene.js';
import { whyLines } from './why.js';

/** What the diff pane says of a step with no changed field. */
const WITHOUT_CHANGES: Readonly<Record<Action, string>> = {
  create: 'Will be created, as the manifest says.',
  update: 'Will be applied again; no field changes.',
  replace: 'Will be deleted and created again.',
  delete: 'Will be deleted from the cluster.',
  run: 'A hook: it is created anew and awaited.',
  keep: 'Unchanged; only its health is checked.',
  forget: 'Leaves the stack, and stays in the cluster.',
  await: 'Not owned by this stack; only awaited.',
};
const MOST_LINES = 500;
/** Two titles and a line under each. */
const LEAST_FOR_BOTH = 4;

/** A diff can have thousands of lines, and is drawn again with every frame. */
const diffs = new WeakMap<Step, { readonly width: number; readonly style: Style; readonly lines: string[] }>();

function diffLines({ style }: Scene, { step }: Entry, width: number): string[] {
  const known = diffs.get(step);
  if (known?.width === width && known.style === style) return known.lines;
  const about = [step.source && formatSource(step.source), ...step.notes].filter(Boolean).join('; ');
  const needsWords = step.changes.length === 0 || step.action === 'replace';
  const lines = wrap(
    [
      ...(about ? [style.dim(safeText(about))] : []),
      ...(needsWords ? [style[ACTIONS[step.action].colour](WITHOUT_CHANGES[step.action])] : []),
      ...stepDetailLines(step, style),
    ],
    width,
  );
  diffs.set(step, { width, style, lines });
  return lines;
}

function diagnosticLines(diagnostics: readonly Diagnostic[], style: Style): string[] {
  return formatDiagnostics(diagnostics, style).split('\n').slice(0, -1);
}

/** The latest events and log lines that fit in `room` rows. The log gets the larger part. */
function inspectionLines({ pod, events, logs }: Inspection, room: number, style: Style): string[] {
  const block = (title: string, texts: readonly string[], rows: number): string[] => {
    const lines = texts.flatMap(safeLines);
    const shown = lines.slice(-Math.max(1, rows - 1));
    const note = shown.length < lines.length ? style.dim(`  last ${shown.length} of ${lines.length}`) : '';
    return lines.length > 0 ? [title + note, ...shown.map((line) => `  ${line}`)] : [];
  };
  const ofPod = pod ? ` of pod ${safeText(pod)}` : '';
  const forEvents = logs.length > 0 ? Math.max(Math.floor(room / 3), room - logs.length - 1) : room;
  const upper =
    logs.length > 0 && room < LEAST_FOR_BOTH
      ? []
      : block(style.bold('Events') + (logs.length > 0 ? '' : ofPod), events, forEvents);
  return [...upper, ...block(style.bold('Log') + ofPod, logs, room - upper.length)];
}

/** Beside the list the pane shows the latest lines, one a row; given the whole screen it shows them all. */
function logLines(scene: Scene, entry: Entry, { width, height }: Size): string[] {
  const { run, controls, style } = scene;
  const { diagnosis, error, retryError, holdsUp = [] } = progressOf(run, entry);
  const look = scene.look?.entry === entry ? scene.look : undefined;
  const status = statusText(scene, entry);
  const lead = wrap(
    [
      ...(error ? diagnosticLines([{ ...error, resource: undefined }], style) : []),
      ...(status && (diagnosis || !error) ? [`${status}  ${style.dim(elapsed(scene, entry))}`] : []),
      ...safeLines(retryError ?? ''),
      ...(holdsUp.length > 0 ? [`${style.bold('Holds up')} ${safeText(nameSome(holdsUp))}`] : []),
    ],
    width,
  );
  const source = [look?.inspection, diagnosis].find((found) => found && found.events.length + found.logs.length > 0);
  if (!source) {
    const failure = look?.error && `Cannot read its events and logs: ${safeText(look.error)}`;
    return [...lead, ...wrap([style.dim(failure || (look ? 'No events or logs.' : 'Looking…'))], width)];
  }
  if (controls.focus === 'pane') return [...lead, ...wrap(inspectionLines(source, MOST_LINES, style), width)];
  return [...lead, ...inspectionLines(source, height - lead.length, style).map((line) => cut(line, width))];
}

const TAB_LINES: Readonly<Record<Tab, (scene: Scene, entry: Entry, size: Size) => string[]>> = {
  diff: (scene, entry, { width }) => diffLines(scene, entry, width),
  why: (scene, entry, { width }) => wrap(whyLines(scene, entry), width),
  logs: logLines,
};

function entryLines({ run, style }: Scene, entries: readonly Entry[]): string[] {
  const rest = entries.length - MOST_LINES;
  const lines = entries.slice(0, MOST_LINES).flatMap(({ stack, step }) => {
    const { symbol, colour } = ACTIONS[step.action];
    const along = (step.takesAlong ?? []).map((item) => style.red(`    takes along ${safeText(item)}`));
    return [style[colour](`${symbol} ${subject(run, stack, step.resource)}`), ...along];
  });
  return rest > 0 ? [...lines, `… and ${rest} more`] : lines;
}

/** The pane's lines for the selected row, wrapped to `width`. */
export function paneLines(scene: Scene, row: Row | undefined, { width, height }: Size): string[] {
  const { run, style, controls } = scene;
  if (!row) return [];
  if (row.type === 'step') {
    const name = wrap([style.bold(subject(run, row.entry.stack, row.entry.step.resource))], width);
    return [...name, ...TAB_LINES[controls.tab](scene, row.entry, { width, height: height - name.length })];
  }
  if (row.type === 'warning') return wrap(diagnosticLines([row.diagnostic], style), width);
  if (row.type === 'warnings') return wrap(diagnosticLines(row.diagnostics, style), width);
  const { title, entries } = row.group;
  const plan = run.plans.find(({ stack }) => stack === entries[0]?.stack);
  const summary = summaryLine(summarize(entries.map(({ step }) => step)), style, title);
  return wrap([summary, ...(plan ? [style.dim(planHeading(plan, style))] : [])], width);
}

/** What a person agrees to: every stack with its cluster, everything that is deleted, and the warnings. */
export function approvalLines(scene: Scene, width: number): string[] {
  const { run, catalog, style } = scene;
  const { destructive } = catalog;
  const warnings = diagnosticLines(allDiagnostics(run), style);
  const stacks = run.plans.flatMap((plan) => [
    planHeading(plan, style),
    `  ${summaryLine(summarize(plan.steps), style)}`,
  ]);
  const losses = [
    style.bold(style.red(`${counted(destructive.length, 'object')} will be deleted or replaced:`)),
    ...entryLines(scene, destructive).map((line) => `  ${line}`),
  ];
  const blocks = [
    run.plans.length > 1 ? stacks : [],
    destructive.length > 0 ? losses : ['Nothing will be deleted.'],
    warnings,
  ];
  return wrap(blocks.flatMap((block) => (block.length > 0 ? ['', ...block] : [])).slice(1), width);
}
