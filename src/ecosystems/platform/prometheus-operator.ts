import type { Ecosystem } from '../format.js';

const group = 'monitoring.coreos.com';

export const prometheusOperator: Ecosystem = {
  kinds: [
    {
      group,
      kinds: ['Alertmanager', 'Prometheus', 'PrometheusAgent', 'ThanosRuler'],
      health: { conditions: ['Available', 'Reconciled'] },
    },
    {
      group,
      kinds: ['AlertmanagerConfig', 'PodMonitor', 'Probe', 'PrometheusRule', 'ScrapeConfig', 'ServiceMonitor'],
      health: 'exists',
    },
  ],
};
