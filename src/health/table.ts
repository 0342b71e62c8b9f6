import type { GroupKind } from '../model/id.js';

/** Whether the table knows that a controller writes this kind's status. */
export function reportsStatus({ group, kind }: GroupKind): boolean {
  return group === 'monitoring.coreos.com' && ['Prometheus', 'Alertmanager'].includes(kind);
}
