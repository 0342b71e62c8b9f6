import { holdsBackTemplate, isPausedByOthers, resumeHint } from '../../kube/workloads/pause.js';
import { warning } from '../../model/diagnostic.js';
import { afterChanges, changesTemplate, type Decision } from '../decision.js';
import type { Planning } from '../planning.js';

/** Warns of each Deployment that someone has paused, and whose template will therefore not be what runs. */
export function warnOfPauses(decisions: readonly Decision[], { byId, cluster, report }: Planning): void {
  for (const decision of decisions) {
    const { resource, source, action, live, task } = decision;
    if (live?.kind !== 'Deployment' || (action !== 'update' && action !== 'keep')) continue;
    if (!isPausedByOthers(afterChanges(decision), byId.get(resource)?.manifest)) continue;
    if (!changesTemplate(decision) && !holdsBackTemplate(live)) continue;
    const stops = task && 'wait' in task && task.wait ? ', and the run will fail there' : '';
    const message = `is paused, which its manifest does not ask for, so its template will not roll out${stops}`;
    report(warning('paused', message, { resource, source, hint: resumeHint(live, cluster) }));
  }
}
