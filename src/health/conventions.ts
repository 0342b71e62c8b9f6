import type { Health } from '../model/health.js';
import type { JsonObject } from '../model/json.js';
import { conditionOf, explain, outdated, outdatedStatus } from './status.js';
import { failed, progressing, ready } from './verdict.js';

export function byConventions(object: JsonObject): Health {
  const stale = outdatedStatus(object);
  if (stale) return stale;
  const stalled = conditionOf(object, 'Stalled', 'True');
  if (stalled) return failed(explain(stalled));
  const main = conditionOf(object, 'Ready') ?? conditionOf(object, 'Available');
  if (!main) return { state: 'unknown', message: 'reports no status' };
  return outdated(object, main.observedGeneration) ?? (main.status === 'True' ? ready() : progressing(explain(main)));
}
