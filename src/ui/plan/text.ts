import type { Plan, Step } from '../../model/plan.js';
import { columnWidth, joinParagraphs } from '../layout.js';
import { safeText } from '../safe-text.js';
import type { Style } from '../style.js';
import { changeLines } from './change.js';
import {
  ACTIONS,
  type FindStep,
  planSections,
  releaseLine,
  stackTitle,
  stepFinder,
  stepRemarks,
  summaryLine,
} from './outline.js';

const MIN_ID_WIDTH = 31;

export function stackHeading(plan: Pick<Plan, 'stack' | 'context' | 'server'> & Partial<Plan>, style: Style): string {
  const { stack, context, server, operation } = plan;
  const subject = `${stackTitle(operation)} ${safeText(stack)}`;
  return `${style.bold(subject)} on ${safeText(context)} (${safeText(server)})`;
}

/** A step's symbol, id and remarks, not indented. The id is padded to `width` when remarks follow. */
export function stepLine(step: Step, find: FindStep, style: Style, width = 0): string {
  const { symbol, colour } = ACTIONS[step.action];
  const id = safeText(step.resource);
  const remarks = stepRemarks(step, find);
  const gap = ' '.repeat(Math.max(0, width - id.length) + 2);
  return style[colour](`${symbol} ${id}`) + (remarks && gap + style.dim(remarks));
}

/** What goes under a step, not indented: its changes, and what it takes along. */
export function stepDetailLines(step: Step, style: Style): string[] {
  return [
    ...step.changes.flatMap((change) => changeLines(change, style)),
    ...(step.takesAlong ?? []).map((item) => style.red(`takes along ${safeText(item)}`)),
  ];
}

function stackText(plan: Plan, style: Style, showUnchanged: boolean): string {
  const find = stepFinder(plan);
  const body = planSections(plan, showUnchanged).flatMap(([title, steps]) => {
    const width = Math.max(MIN_ID_WIDTH, columnWidth(steps.map((step) => step.resource)));
    const lines = steps.flatMap((step) => [
      `  ${stepLine(step, find, style, width)}`,
      ...stepDetailLines(step, style).map((line) => `      ${line}`),
    ]);
    return [style.bold(title), ...lines];
  });
  const releases = plan.releases
    ? [style.bold('Releases'), ...plan.releases.map((change) => `  ${releaseLine(change)}`)]
    : [];
  return joinParagraphs([stackHeading(plan, style)], releases, body, [summaryLine(plan.steps, style)]);
}

/** The plans of one or more stacks, for a person. Warnings are left to the caller, for standard error. */
export function planText(plans: readonly Plan[], style: Style, options: { showUnchanged?: boolean } = {}): string {
  const texts = plans.map((plan) => stackText(plan, style, options.showUnchanged ?? false));
  const steps = plans.flatMap((plan) => plan.steps);
  if (plans.length !== 1) texts.push(`${summaryLine(steps, style, `Total for ${plans.length} stacks`)}\n`);
  return texts.join('\n');
}
