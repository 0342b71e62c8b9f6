import { type JsonObject, listAt, numberAt, textAt, valueAt } from '../../base/json.js';
import { progressing, suspended } from '../../kube/health.js';
import { outdatedStatus } from '../../kube/status.js';
import type { Health } from '../../model/health.js';
import type { Ecosystem } from '../format.js';

export const argoRollouts: Ecosystem = {
  group: 'argoproj.io',
  kinds: [
    {
      kinds: ['Rollout'],
      health: { check: rolloutHealth, fatalReasons: ['ProgressDeadlineExceeded', 'RolloutAborted'] },
    },
    {
      kinds: ['AnalysisRun', 'Experiment'],
      health: { phase: { field: 'phase', ready: 'Successful', failed: ['Failed', 'Error'] } },
    },
    { kinds: ['AnalysisTemplate', 'ClusterAnalysisTemplate'], health: 'exists' },
  ],
};

function rolloutHealth(object: JsonObject): Health | undefined {
  const workload = textAt(object, 'metadata', 'annotations', 'rollout.argoproj.io/workload-generation');
  const seen = textAt(object, 'status', 'workloadObservedGeneration');
  if (workload && seen && workload !== seen) {
    return progressing(`status is for generation ${seen} of its workload, not ${workload}`);
  }
  // A pause with a duration ends by itself.
  const step = numberAt(object, 'status', 'currentStepIndex') ?? -1;
  const timed = valueAt(object, 'spec', 'strategy', 'canary', 'steps', step, 'pause', 'duration') !== undefined;
  if (listAt(object, 'status', 'pauseConditions').length === 0) return undefined;
  return (
    outdatedStatus(object) ?? (timed ? progressing(`pausing at step ${step + 1}`) : suspended('waits to be promoted'))
  );
}
