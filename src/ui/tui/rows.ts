import type { Diagnostic } from '../../model/diagnostic.js';
import { diagnosticsOf, type Entry, progressOf, type RunState } from '../progress/state.js';
import type { Group } from './catalog.js';
import type { Scene } from './scene.js';

/** A line of the list. `parent` is the key of the row that folds it. */
export type Row = { readonly key: string; readonly parent: string } & (
  | { readonly type: 'group'; readonly group: Group; readonly open: boolean }
  | { readonly type: 'step'; readonly entry: Entry }
  | { readonly type: 'more'; readonly group: Group; readonly count: number }
  | { readonly type: 'warnings'; readonly diagnostics: readonly Diagnostic[]; readonly open: boolean }
  | { readonly type: 'warning'; readonly diagnostic: Diagnostic }
);

const WARNINGS = 'warnings';
/** More warnings than this start folded, so that they do not hide the plan. */
const FEW_WARNINGS = 5;
const LEAST_ACTIVE_SHOWN = 2;
/** Under a folded level, steps that end sooner than this would only flicker past. */
const NOTICEABLE_MS = 400;

export function allDiagnostics(run: RunState): Diagnostic[] {
  return [...run.plans.flatMap((plan) => plan.warnings), ...diagnosticsOf(run)];
}

function stepKey(entry: Entry): string {
  return `step ${entry.index}`;
}

/** Lower comes first: failures, then diagnosed waits, then the longest waits. Other steps have no urgency. */
function urgency({ run, now }: Scene, entry: Entry): number | undefined {
  const { status, diagnosis, startedAt = 0 } = progressOf(run, entry);
  if (status === 'failed') return -2;
  if (status !== 'running') return undefined;
  if (diagnosis) return -1;
  return now - startedAt >= NOTICEABLE_MS ? startedAt : undefined;
}

function byUrgency(scene: Scene, entries: readonly Entry[]): Entry[] {
  const active = entries.filter((entry) => urgency(scene, entry) !== undefined);
  return active.sort((a, b) => (urgency(scene, a) ?? 0) - (urgency(scene, b) ?? 0));
}

/** Every word of the query must be in the step's id, action, notes or status. A search covers unchanged steps too. */
function listed({ run, controls }: Scene): (entry: Entry) => boolean {
  const words = controls.query.toLowerCase().split(' ').filter(Boolean);
  if (words.length === 0) {
    const showAll = controls.stage === 'run' || controls.showUnchanged;
    return ({ step }) => showAll || step.action !== 'keep' || step.notes.length > 0;
  }
  return (entry) => {
    const { resource, action, notes } = entry.step;
    const status = controls.stage === 'run' ? progressOf(run, entry).status : '';
    const stack = run.plans.length > 1 ? entry.stack : '';
    const text = `${stack} ${resource} ${action} ${notes.join(' ')} ${status}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

function warningRows({ run, controls }: Scene): Row[] {
  const diagnostics = allDiagnostics(run);
  if (diagnostics.length === 0 || controls.query) return [];
  const open =
    controls.open.get(WARNINGS) ??
    controls.allOpen ??
    (controls.stage === 'review' && diagnostics.length <= FEW_WARNINGS);
  const parent = WARNINGS;
  return [
    { type: 'warnings', key: WARNINGS, parent, diagnostics, open },
    ...(open ? diagnostics : []).map(
      (diagnostic, at): Row => ({ type: 'warning', key: `warning ${at}`, parent, diagnostic }),
    ),
  ];
}

/**
 * The whole list, for a window of `height` rows. A run that does not fit starts folded, and a folded group still
 * shows its share of failed and running steps, so that what is going on is in sight at any size.
 */
export function listRows(scene: Scene, height: number): Row[] {
  const { run, catalog, controls } = scene;
  const rows = warningRows(scene);
  const isListed = listed(scene);
  const fits = rows.length + catalog.groups.length + run.entries.length <= height;
  const byDefault = controls.allOpen ?? (controls.stage === 'review' || fits || controls.query !== '');
  const parts = catalog.groups.flatMap((group) => {
    const entries = group.entries.filter(isListed);
    if (entries.length === 0) return [];
    const open = controls.open.get(group.key) ?? byDefault;
    return { group, entries, open, active: open ? [] : byUrgency(scene, entries) };
  });
  const busy = parts.filter(({ active }) => active.length > 0).length;
  const share = Math.max(LEAST_ACTIVE_SHOWN, Math.floor((height - rows.length - parts.length) / Math.max(1, busy)));

  for (const { group, entries, open, active } of parts) {
    const parent = group.key;
    rows.push({ type: 'group', key: parent, parent, group, open });
    const shown = open ? entries : active.slice(0, active.length > share ? share - 1 : share);
    const hidden = active.length - shown.length;
    // A selected step stays when it ends, so that the pane does not change under the reader.
    const pinned =
      open || !controls.selected ? undefined : entries.find((entry) => stepKey(entry) === controls.selected);
    for (const entry of pinned && !shown.includes(pinned) ? [...shown, pinned] : shown) {
      rows.push({ type: 'step', key: stepKey(entry), parent, entry });
    }
    if (hidden > 0) rows.push({ type: 'more', key: `more ${parent}`, parent, group, count: hidden });
  }
  return rows;
}

/** The index of the selected row: the chosen one, the most urgent step, the last to end, or the level under way. */
export function cursorIn(rows: readonly Row[], scene: Scene): number {
  const { run, controls } = scene;
  const chosen = controls.selected === undefined ? -1 : rows.findIndex((row) => row.key === controls.selected);
  if (chosen >= 0) return chosen;
  const steps = rows.flatMap((row) => (row.type === 'step' ? row.entry : []));
  const latest = steps.findLast((step) => progressOf(run, step).status !== 'pending');
  const [entry = latest ?? steps[0]] = byUrgency(scene, steps);
  const isUnderWay = ({ entries }: Group): boolean =>
    entries.some((each) => progressOf(run, each).endedAt === undefined);
  const found = rows.findIndex((row) =>
    entry ? row.type === 'step' && row.entry === entry : row.type === 'group' && isUnderWay(row.group),
  );
  return Math.max(0, found);
}
