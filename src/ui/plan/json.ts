import type { Diagnostic } from '../../model/diagnostic.js';
import { type Change, MASK, type Plan, type Step, summarize } from '../../model/plan.js';
import { jsonDocument, sourceJson } from '../json-document.js';
import { lineDiff, multiLineTexts } from './line-diff.js';

function changeJson(change: Change): object {
  const { path, before, after, sensitive, changedBy, forcesReplace } = change;
  const texts = multiLineTexts(change);
  return {
    path,
    before: sensitive && before !== undefined ? MASK : before,
    after: sensitive && after !== undefined ? MASK : after,
    sensitive,
    changedBy,
    forcesReplace,
    diff: texts && `${lineDiff(...texts).join('\n')}\n`,
  };
}

function stepJson(step: Step, stack: string | undefined): object {
  return {
    id: step.id,
    stack,
    resource: step.resource,
    action: step.action,
    level: step.level,
    phase: step.phase,
    source: step.source && sourceJson(step.source),
    changes: step.changes.map(changeJson),
    notes: step.notes,
    takesAlong: step.takesAlong,
    dependsOn: step.after.map((link) => ({
      step: link.step,
      stack: link.stack,
      rule: link.rule,
      reason: link.reason,
      strength: link.strength,
      gate: link.gate,
    })),
  };
}

function warningJson(warning: Diagnostic, stack: string | undefined): object {
  return {
    code: warning.code,
    message: warning.message,
    stack: warning.stack ?? stack,
    resource: warning.resource,
    source: warning.source && sourceJson(warning.source),
    details: warning.details?.map(({ resource, source, text }) => ({
      resource,
      source: source && sourceJson(source),
      text,
    })),
    hint: warning.hint,
  };
}

/**
 * A public contract, so it is built field by field: fields may be added, never changed. Several stacks have the
 * shape of one, so that a script works on both; `context` and `server` are then set only if all agree.
 */
export function planJson(plans: readonly Plan[]): string {
  const several = plans.length > 1;
  const stackOf = (plan: Plan): string | undefined => (several ? plan.stack : undefined);
  const shared = (field: 'context' | 'server'): string | undefined =>
    plans.every((plan) => plan[field] === plans[0]?.[field]) ? plans[0]?.[field] : undefined;
  const steps = (wanted: (step: Step) => boolean): object[] =>
    plans.flatMap((plan) => plan.steps.filter(wanted).map((step) => stepJson(step, stackOf(plan))));
  return jsonDocument({
    stack: plans.map((plan) => plan.stack).join(','),
    context: shared('context'),
    server: shared('server'),
    steps: steps((step) => step.action !== 'await'),
    awaits: steps((step) => step.action === 'await'),
    warnings: plans.flatMap((plan) => plan.warnings.map((warning) => warningJson(warning, stackOf(plan)))),
    summary: summarize(plans.flatMap((plan) => plan.steps)),
    stacks: several
      ? plans.map(({ stack, context, server, steps }) => ({ stack, context, server, summary: summarize(steps) }))
      : undefined,
  });
}
