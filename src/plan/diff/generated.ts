import { formatFieldPath } from '../../kube/field-path.js';
import { isKind } from '../../kube/kinds.js';
import { warning } from '../../model/diagnostic.js';
import type { Change } from '../../model/plan.js';
import type { Resource } from '../../model/resource.js';
import type { Decision } from '../decision.js';
import type { Planning } from '../planning.js';

/** Marks the changes that come of a chart making a value anew, and warns of those in a Secret. */
export function withGeneratedMarked(decision: Decision, { byId, report }: Planning): Decision {
  const resource = byId.get(decision.resource);
  if (!resource?.generated) return decision;
  const changes = markGenerated(decision.changes, resource);
  const replaced = changes.filter(({ generated }) => generated).map(({ path }) => path);
  if (replaced.length > 0 && isKind(resource.ref, 'Secret')) {
    report(
      warning('chart-unstable', `the chart makes ${replaced.join(', ')} anew, as it would in an upgrade by Helm`, {
        resource: resource.id,
        source: resource.source,
        hint: "if the present value must stay, set it in the chart's values, or name the field in kplan.dev/ignore-fields by a patch",
      }),
    );
  }
  return { ...decision, changes };
}

export function markGenerated(changes: readonly Change[], { generated = [], manifest }: Resource): Change[] {
  const paths = generated.map((path) =>
    formatFieldPath(path[0] === 'stringData' ? path.with(0, 'data') : path, manifest),
  );
  const isWithin = (inner: string, outer: string): boolean =>
    inner.startsWith(outer) && /^([.[]|$)/.test(inner.slice(outer.length));
  const isGenerated = ({ path, before, after }: Change): boolean =>
    before !== undefined &&
    after !== undefined &&
    paths.some((field) => isWithin(path, field) || isWithin(field, path));
  return changes.map((change) => (isGenerated(change) ? { ...change, generated: true } : change));
}
