import { type Ecosystem, READY } from '../format.js';

export const knative: Ecosystem = {
  kinds: [
    {
      group: 'serving.knative.dev',
      kinds: ['Configuration', 'DomainMapping', 'Revision', 'Route', 'Service'],
      health: READY,
    },
    { group: 'eventing.knative.dev', kinds: ['Broker', 'Trigger'], health: READY },
    { group: ['messaging.knative.dev', 'sources.knative.dev', 'operator.knative.dev'], health: READY },
  ],
};
