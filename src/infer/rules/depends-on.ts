import { type Diagnostic, problem, warning } from '../../model/diagnostic.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';
import { phaseOf } from '../stages.js';

export function dependsOnRule({ catalog, resolve, references }: Context): RuleResult {
  const edges: ProposedEdge[] = [];
  const diagnostics: Diagnostic[] = [];
  const mounts = new Set(
    references
      .filter(({ byPod, target }) => byPod && target.startsWith('PersistentVolumeClaim/'))
      .map(({ referrer, target }) => `${referrer.id}\n${target}`),
  );

  for (const resource of catalog.resources) {
    for (const mention of resource.directives.dependsOn) {
      const found = resolve(resource, mention);
      if (found.type === 'ambiguous') {
        diagnostics.push(found.error);
        continue;
      }
      const { annotation, source } = mention;
      const place = { resource: resource.id, source };
      const guess = found.type === 'outside' && found.nearest ? `did you mean ${found.nearest}?` : undefined;
      if (found.id === undefined) {
        const hint = guess ?? 'to wait for an object in the cluster, give its kind: Kind/name';
        diagnostics.push(
          problem('unknown-dependency', `${annotation} names ${mention.target}, which is not in the input`, {
            ...place,
            hint,
          }),
        );
        continue;
      }
      const target = catalog.byId.get(found.id);
      if (target && phaseOf(resource) && !phaseOf(target)) {
        const message = `${annotation} names ${found.id}, a hook that runs only on destroy or failure`;
        diagnostics.push(
          problem('unmet-dependency', message, { ...place, hint: 'remove it, or give that hook an apply phase' }),
        );
        continue;
      }
      if (guess) {
        const message = `${annotation} names ${found.id}, which is not in the input and must be in the cluster`;
        diagnostics.push(warning('outside-dependency', message, { ...place, hint: guess }));
      }
      // A claim may stay Pending until the pod that mounts it is scheduled.
      const gate = mounts.has(`${resource.id}\n${found.id}`) ? 'exists' : mention.gate;
      const isOwn = /^(kplan\.dev\/|dependsOn$)/.test(annotation);
      const edge = edgeOf(
        'depends-on',
        { id: resource.id, source },
        { id: found.id },
        isOwn ? 'depends-on' : annotation,
        gate,
      );
      edges.push({ ...edge, spelledDependsOn: isOwn || annotation.endsWith('/depends-on') });
    }
  }
  return { edges, diagnostics };
}
