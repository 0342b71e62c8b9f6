import type { Ecosystem } from '../format.js';

export const prometheusOperator: Ecosystem = {
  group: 'monitoring.coreos.com',
  kinds: [
    {
      kinds: ['Alertmanager', 'Prometheus', 'PrometheusAgent', 'ThanosRuler'],
      health: { conditions: ['Available', 'Reconciled'] },
    },
    {
      kinds: ['AlertmanagerConfig', 'PodMonitor', 'Probe', 'PrometheusRule', 'ScrapeConfig', 'ServiceMonitor'],
      health: 'exists',
    },
  ],
};
