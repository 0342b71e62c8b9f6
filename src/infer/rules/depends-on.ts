import { type Diagnostic, problem, warning } from '../../model/diagnostic.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';
import { phaseOf } from '../stages.js';

export function dependsOnRule({ catalog, resolve, references }: Context): RuleResult {
  const edges: ProposedEdge[] = [];
  const diagnostics: Diagnostic[] = [];
  const claims = references.filter(({ byPod, target }) => byPod && target.startsWith('PersistentVolumeClaim/'));
  const mounts = new Set(claims.map(({ referrer, target }) => `${referrer.id}\n${target}`));

  for (const resource of catalog.resources) {
    for (const mention of resource.directives.dependsOn) {
      const found = resolve(resource, mention);
      if (found.type === 'ambiguous') {
        diagnostics.push(found.error);
        continue;
      }
      const { annotation, source } = mention;
      const report = (make: typeof problem, code: Diagnostic['code'], complaint: string, hint: string): void => {
        const message = `${annotation} names ${found.id ?? mention.target}, ${complaint}`;
        diagnostics.push(make(code, message, { resource: resource.id, source, hint }));
      };
      const guess = found.type === 'outside' && found.nearest ? `did you mean ${found.nearest}?` : undefined;
      if (found.id === undefined) {
        const hint = guess ?? 'to wait for an object in the cluster, give its kind: Kind/name';
        report(problem, 'unknown-dependency', 'which is not in the input', hint);
        continue;
      }
      const target = catalog.byId.get(found.id);
      if (target && phaseOf(resource) && !phaseOf(target)) {
        const hint = 'remove it, or give that hook an apply phase';
        report(problem, 'unmet-dependency', 'a hook that runs only on destroy or failure', hint);
        continue;
      }
      if (guess) report(warning, 'outside-dependency', 'which is not in the input and must be in the cluster', guess);
      // A claim may stay Pending until the pod that mounts it is scheduled.
      const gate = mounts.has(`${resource.id}\n${found.id}`) ? 'exists' : mention.gate;
      const isOwn = /^(kplan\.dev\/|dependsOn$)/.test(annotation);
      const reason = isOwn ? 'depends-on' : annotation;
      const edge = edgeOf('depends-on', { id: resource.id, source }, { id: found.id }, reason, gate);
      edges.push({ ...edge, spelledDependsOn: isOwn || annotation.endsWith('/depends-on') });
    }
  }
  return { edges, diagnostics };
}
