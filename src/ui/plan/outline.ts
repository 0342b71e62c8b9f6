import { groupBy } from '../../base/collections.js';
import { parseId } from '../../model/id.js';
import type { Action, Link, Plan, Step, Summary } from '../../model/plan.js';
import { safeText } from '../safe-text.js';
import type { Colour, Style } from '../style.js';

export const ACTIONS: Readonly<Record<Action, { readonly symbol: string; readonly colour: Colour }>> = {
  create: { symbol: '+', colour: 'green' },
  update: { symbol: '~', colour: 'yellow' },
  replace: { symbol: '±', colour: 'magenta' },
  delete: { symbol: '-', colour: 'red' },
  run: { symbol: '>', colour: 'cyan' },
  keep: { symbol: '=', colour: 'dim' },
  forget: { symbol: '/', colour: 'yellow' },
  await: { symbol: '?', colour: 'cyan' },
};

/** Which prerequisite a step's line names, lowest first: what is specific to it comes before what holds for any object. */
const RULE_PRIORITY: Readonly<Record<Exclude<Link['rule'], 'phase'>, number>> = {
  'depends-on': 0,
  service: 1,
  operator: 2,
  producer: 3,
  webhook: 4,
  provider: 5,
  wave: 6,
  crd: 7,
  reference: 8,
  permissions: 9,
  policy: 10,
  stack: 11,
  namespace: 12,
};

export interface Section {
  readonly title: string;
  readonly steps: readonly Step[];
}

/** Steps under their titles, in the order given. */
export function sectionsOf(steps: readonly Step[], operation: Plan['operation']): Section[] {
  const isPrune = ({ phase, action }: Step): boolean =>
    operation === 'apply' && phase === 'delete' && action !== 'forget';
  const firstChange = steps.find(({ action }) => action !== 'keep');
  const pruneTitle = firstChange && isPrune(firstChange) ? 'Delete' : 'Then delete';
  const titleOf = (step: Step): string => {
    if (step.phase === 'on-failure') return 'Only if a step fails';
    if (step.action === 'forget') return 'Forget, and leave in the cluster';
    return isPrune(step) ? pruneTitle : `Level ${step.level}`;
  };
  return [...groupBy(steps, titleOf)].map(([title, members]) => ({ title, steps: members }));
}

/** A plan's sections. Unless all are asked for, an unchanged step shows only for its notes. */
export function planSections(plan: Plan, showUnchanged: boolean): Section[] {
  if (showUnchanged) return sectionsOf(plan.steps, plan.operation);
  const changing = plan.steps.filter(({ action }) => action !== 'keep');
  const noted = plan.steps.filter(({ action, notes }) => action === 'keep' && notes.length > 0);
  return [...sectionsOf(changing, plan.operation), ...(noted.length > 0 ? [{ title: 'Unchanged', steps: noted }] : [])];
}

/** Steps by id, for naming prerequisites. */
export type StepIndex = ReadonlyMap<string, Step>;

export function indexSteps(plan: Plan): StepIndex {
  return new Map(plan.steps.map((step) => [step.id, step]));
}

/** `after db (env DB_HOST)`. Among links of one rule, the latest prerequisite is the one that sets the level. */
function prerequisiteRemark(step: Step, index: StepIndex): string | undefined {
  const candidates = step.after.flatMap((link) => {
    if (link.rule === 'phase') return [];
    return [{ link, priority: RULE_PRIORITY[link.rule], prerequisite: link.stack ? undefined : index.get(link.step) }];
  });
  const [best] = candidates.sort(
    (a, b) => a.priority - b.priority || (b.prerequisite?.level ?? 0) - (a.prerequisite?.level ?? 0),
  );
  if (!best) return undefined;
  const { link, prerequisite } = best;
  const ref = parseId(prerequisite?.resource ?? link.step);
  // A workload often shares its name with its Service and its Secret, and would seem to wait for itself.
  const name = ref.name === parseId(step.resource).name ? `${ref.kind}/${ref.name}` : ref.name || link.step;
  const reason = link.reason && link.reason !== name ? ` (${link.reason})` : '';
  return `after ${name}${link.stack ? ` in stack ${link.stack}` : ''}${reason}`;
}

/** What follows a step's id, as safe text: its hook phase, its notes and its most specific prerequisite. */
export function stepRemarks(step: Step, index: StepIndex): string {
  const isHook = step.action === 'run';
  const hasPhase = step.phase !== 'apply' && step.phase !== 'delete';
  const remarks = [
    isHook && (hasPhase ? `${step.phase} hook` : 'hook'),
    step.action === 'await' && step.notes.length === 0 && 'awaited in the cluster, not owned',
    ...step.notes,
    step.action !== 'keep' && step.action !== 'forget' && prerequisiteRemark(step, index),
  ];
  return safeText(remarks.filter(Boolean).join('; '));
}

/** The actions that change something and have a count, in the order in which they are named. */
export function changesIn(summary: Summary): (keyof Summary & Action)[] {
  return (['create', 'update', 'replace', 'delete', 'run', 'forget'] as const).filter((action) => summary[action] > 0);
}

/** `Plan: 1 to create, 2 to update; 14 unchanged.` or `No changes; 14 unchanged.` */
export function summaryLine(summary: Summary, style: Style, label = 'Plan'): string {
  const counts = changesIn(summary).map((action) => style[ACTIONS[action].colour](`${summary[action]} to ${action}`));
  const unchanged = summary.unchanged > 0 ? `; ${summary.unchanged} unchanged` : '';
  if (counts.length === 0) return `${style.bold('No changes')}${unchanged}.`;
  return `${style.bold(`${label}:`)} ${counts.join(', ')}${unchanged}.`;
}
