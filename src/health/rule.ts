import { type JsonObject, textAt } from '../base/json.js';
import { failed, progressing, ready } from '../kube/health.js';
import { conditionsIn, observedGeneration, outdated, outdatedStatus } from '../kube/status.js';
import type { Health, HealthRule } from '../model/health.js';
import { checkRule, evaluate } from './cel.js';

/** The object's own annotations win over the rule for its kind, each expression by itself. */
export function ruleOf(object: JsonObject, forKind: HealthRule | undefined): HealthRule {
  return {
    readyWhen: textAt(object, 'metadata', 'annotations', 'kplan.dev/ready-when') ?? forKind?.readyWhen,
    failedWhen: textAt(object, 'metadata', 'annotations', 'kplan.dev/failed-when') ?? forKind?.failedWhen,
  };
}

/** Controllers leave stale conditions in place, so only those that the expression names have to be current. */
function outdatedFor(expression: string, object: JsonObject): Health | undefined {
  const named = conditionsIn(object.status).filter(
    ({ type }) => expression.includes(`'${type}'`) || expression.includes(`"${type}"`),
  );
  return (
    outdatedStatus(object) ??
    named.map((condition) => outdated(object, condition.observedGeneration ?? observedGeneration(object))).find(Boolean)
  );
}

/** What the user's rule says. It says nothing when it has only a `failedWhen` that does not hold. */
export function byRule(object: JsonObject, { readyWhen, failedWhen }: HealthRule): Health | undefined {
  for (const expression of [failedWhen, readyWhen]) {
    const problem = expression === undefined ? undefined : checkRule(expression);
    if (problem) return failed(`invalid health rule: ${problem}`);
  }
  if (failedWhen !== undefined && !outdatedFor(failedWhen, object) && evaluate(failedWhen, object).holds) {
    return failed(`failed-when holds: ${failedWhen}`);
  }
  if (readyWhen === undefined) return undefined;
  const stale = outdatedFor(readyWhen, object) ?? outdated(object, observedGeneration(object));
  if (stale) return stale;
  const { holds, problem } = evaluate(readyWhen, object);
  return holds ? ready('ready-when holds') : progressing(`waiting for ${readyWhen}${problem ? ` (${problem})` : ''}`);
}
