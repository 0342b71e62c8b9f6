import { checkRule } from '../health/index.js';
import { type Diagnostic, problem, type Source } from '../model/diagnostic.js';
import type { HealthRule } from '../model/health.js';
import type { Member } from './requests.js';

/** What is wrong with the CEL rules of a stack and of its objects. */
export function badRules({ stack, resources }: Member): Diagnostic[] {
  const check = (rule: HealthRule, place: (key: string) => { source: Source; resource?: string }): Diagnostic[] =>
    Object.entries({ 'ready-when': rule.readyWhen, 'failed-when': rule.failedWhen }).flatMap(([key, expression]) => {
      const fault = expression === undefined ? undefined : checkRule(expression);
      return fault
        ? problem('bad-health-rule', `${key}: ${fault}`, {
            ...place(key),
            hint: 'docs/health.md shows how to write a rule',
          })
        : [];
    });
  return [
    ...Object.values(stack.config.healthRules).flatMap((rule) => check(rule, () => ({ source: rule.source }))),
    ...resources.flatMap(({ id, directives, locate }) =>
      check(directives, (key) => ({ resource: id, source: locate(['metadata', 'annotations', `kplan.dev/${key}`]) })),
    ),
  ];
}
