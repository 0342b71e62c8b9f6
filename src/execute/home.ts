import type { JsonObject } from '../base/json.js';
import { type RetryPolicy, retry } from '../kube/retry.js';
import type { Cluster } from '../model/cluster.js';
import type { Step } from '../model/plan.js';
import type { Work } from '../model/work.js';
import { marksOf } from '../ownership/marks.js';
import { shape } from '../ownership/shape.js';
import { create } from './write.js';

/** The step that creates the Namespace of the stack's own record, if the plan has one. */
export function homeStep({ plan, stack, tasks }: Work): Step | undefined {
  return plan.steps.find(({ id, resource }) => {
    const task = tasks[id];
    return resource === `Namespace/${stack.namespace}` && task?.type === 'write' && !task.uid;
  });
}

/** The one write that comes before the lock and the record. It carries the stack's marks, so a kill cannot lose it. */
export async function createHome(
  cluster: Cluster,
  work: Work,
  step: Step,
  policy: RetryPolicy,
): Promise<JsonObject | undefined> {
  const task = work.tasks[step.id];
  if (task?.type !== 'write') return undefined;
  const marks = marksOf(work.stack);
  const body = shape(work.manifests[step.resource] ?? {}, task, marks, undefined);
  return (await retry(() => create(cluster, body, task, marks), policy)).object;
}
