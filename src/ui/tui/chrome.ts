import { summarize } from '../../model/plan.js';
import { counted } from '../layout.js';
import { summaryLine } from '../plan/outline.js';
import { completion } from '../progress/state.js';
import { duration, nameSome } from '../progress/wording.js';
import { safeText } from '../safe-text.js';
import { bar, cut, spread, widthOf, wrap } from './cells.js';
import { activity, diagnosticCount } from './row-text.js';
import { allDiagnostics } from './rows.js';
import { type Controls, type Scene, TABS, type Tab } from './scene.js';

/** `key meaning`. In each list the last ones go first when the line is too short, but never the very last. */
type Hint = readonly [string, string];

const TAB_TITLES: Readonly<Record<Tab, string>> = { diff: 'd Diff', why: 'w Why', logs: 'l Events and logs' };
const HELP: readonly (readonly [string, string, Controls['stage']?])[] = [
  ['↑ ↓  k j', 'move; PgUp and PgDn by a page, g and G to the ends'],
  ['← →  space', 'fold and unfold a level; z does all of them'],
  ['d  w  l  tab', 'show the diff, why it waits, or its events and logs'],
  ['enter', 'give the pane the whole screen; esc goes back'],
  ['K J', 'scroll the pane from the list'],
  ['/', 'search ids, actions, notes and statuses; esc clears'],
  ['!', 'go to the warnings'],
  ['u', 'show or hide unchanged objects', 'review'],
  ['a', 'approve: then type yes and press enter', 'review'],
  ['q  n', 'decline, and change nothing', 'review'],
  ['f', 'follow the step that most needs a look', 'run'],
  ['ctrl-c', 'stop'],
];

function operation({ run }: Scene): string {
  return run.plans[0]?.operation ?? 'apply';
}

/** Names every cluster. It wraps instead of being cut, up to a third of the screen. */
function targetLines(scene: Scene): string[] {
  const { run, style, width, height } = scene;
  const stacks = run.plans.length === 1 ? safeText(run.plans[0]?.stack ?? '') : counted(run.plans.length, 'stack');
  const verb = operation(scene) === 'destroy' ? style.red('Destroy') : 'Apply';
  const targets = new Set(
    run.plans.map(({ context, server }) => `${style.bold(safeText(context))} (${safeText(server)})`),
  );
  const lines = wrap([`${style.bold(`${verb} ${stacks}`)} on ${[...targets].join(', ')}`], width);
  const most = Math.max(2, Math.floor(height / 3));
  return lines.length > most ? [...lines.slice(0, most - 1), spread(lines[most - 1] ?? '', '…', width)] : lines;
}

function planLines({ run, catalog, style, width }: Scene): string[] {
  const summary = summaryLine(summarize(run.entries.map(({ step }) => step)), style);
  const warnings = diagnosticCount(allDiagnostics(run), style);
  const names = catalog.destructive.map(({ step }) => step.resource);
  const losses = `${style.bold(`Deletes or replaces ${names.length}:`)} ${safeText(nameSome(names))}`;
  return [
    ...wrap([`${summary}  ${warnings}`.trimEnd()], width),
    ...(names.length > 0 ? [cut(style.red(losses), width)] : []),
  ];
}

function runLines({ run, controls, style, width, now }: Scene): string[] {
  const { counts, startedAt = now } = run;
  const { ended, total } = completion(counts);
  const stopping = controls.interrupts > 0 || counts.cancelled > 0;
  const state = [
    stopping && style.bold(style.yellow('stopping…')),
    run.startedAt === undefined && !stopping && 'starting…',
    activity(counts, style),
    diagnosticCount(allDiagnostics(run), style),
  ];
  const progress = `${bar(counts, Math.min(40, Math.floor(width / 3)), style)} ${style.bold(`${ended}/${total}`)}`;
  return [spread(`${progress}  ${state.filter(Boolean).join('  ')}`, duration(now - startedAt), width)];
}

export function headerLines(scene: Scene): string[] {
  return [...targetLines(scene), ...(scene.controls.stage === 'review' ? planLines(scene) : runLines(scene))];
}

/** A line across `width`, with a label at each end. */
export function rule({ style }: Scene, left: string, right: string, width: number): string {
  const [start, end] = [left && ` ${left} `, right && ` ${right} `];
  const gap = Math.max(0, width - widthOf(start + end) - 2);
  return cut(`${style.dim('─')}${start}${style.dim(`${'─'.repeat(gap)}${end}─`)}`, width);
}

/** The open tab is in brackets, so that it shows without colour. */
export function tabTitles({ controls, style, hasKeys }: Scene): string {
  if (!hasKeys) return TAB_TITLES[controls.tab].slice(2);
  return TABS.map((tab) =>
    tab === controls.tab ? style.bold(style.cyan(`[${TAB_TITLES[tab]}]`)) : style.dim(` ${TAB_TITLES[tab]} `),
  ).join('');
}

export function helpLines({ controls, style }: Scene, width: number): string[] {
  const keys = HELP.filter(([, , stage = controls.stage]) => stage === controls.stage);
  return wrap(
    [
      ...keys.map(([key, meaning]) => `${style.cyan(key.padEnd(14))}${meaning}`),
      '',
      '+ create  ~ update  ± replace  - delete  > hook  = keep  / forget  ? await',
      '✓ done  ✗ failed  ↷ skipped  ■ stopped  · not started',
    ],
    width,
  );
}

function hints(scene: Scene): Hint[] {
  const { stage, focus, query, selected, interrupts } = scene.controls;
  if (focus === 'search')
    return [
      ['enter', 'keep'],
      ['esc', 'clear'],
    ];
  if (focus === 'approval' || focus === 'help')
    return [
      ['↑↓', 'scroll'],
      ['esc', 'back'],
    ];
  const decide: Hint[] =
    stage === 'review' ? [['a', operation(scene)]] : [['ctrl-c', interrupts > 0 ? 'quit at once' : 'stop']];
  if (focus === 'pane') return [['esc', 'back'], ['↑↓', 'scroll'], ['tab', 'next pane'], ...decide, ['?', 'keys']];
  const when = (shown: boolean, hint: Hint): Hint[] => (shown ? [hint] : []);
  return [
    ...decide,
    ...when(stage === 'review', ['q', 'decline']),
    ...when(query !== '', ['esc', 'clear']),
    ...when(stage === 'run' && selected !== undefined, ['f', 'follow']),
    ['↑↓', 'move'],
    ['←→', 'fold'],
    ['enter', 'zoom'],
    ['/', 'search'],
    ['J K', 'scroll pane'],
    ...when(stage === 'review', ['u', 'unchanged']),
    ['?', 'keys'],
  ];
}

function hintLine(scene: Scene, width: number): string {
  const { style } = scene;
  const shown = hints(scene).map(([key, meaning]) => `${style.cyan(key)} ${style.dim(meaning)}`);
  while (shown.length > 2 && widthOf(shown.join('  ')) > width) shown.splice(-2, 1);
  return shown.join('  ');
}

export function footerLine(scene: Scene): string {
  const { controls, style, width, hasKeys } = scene;
  if (!hasKeys) return cut(style.dim('ctrl-c stop  (no other keys: standard input is not a terminal)'), width);
  const prompts: Partial<Record<Controls['focus'], string>> = {
    search: `/${safeText(controls.query)}█`,
    approval: `${style.bold(`Type yes and press enter to ${operation(scene)}:`)} ${safeText(controls.answer)}█`,
  };
  const prompt = prompts[controls.focus];
  if (!prompt) return cut(hintLine(scene, width), width);
  const keys = hintLine(scene, width);
  return spread(prompt, widthOf(prompt + keys) < width ? keys : '', width);
}
